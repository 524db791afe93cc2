import type OpenAI from 'openai';
import type { ModelConfig } from '../../config/types.ts';

export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly parameters: ObjectSchema;
  /** Its arguments' forms under `output: json`, where an open object need not be written as text. */
  readonly forms?: readonly ObjectSchema[];
}

export interface ObjectSchema {
  readonly type: 'object';
  readonly properties: Readonly<Record<string, object>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: false;
}

export type Message =
  | { readonly role: 'system' | 'user'; readonly text: string }
  | { readonly role: 'tool'; readonly text: string; readonly callId: string }
  | ModelReply;

export interface ModelReply {
  readonly role: 'assistant';
  readonly text: string;
  readonly calls: readonly ToolCall[];
  /** Whether the output limit ended it. */
  readonly cutOff: boolean;
  /** The reply in the server's own form, unknown fields included, for the next request. */
  readonly replay: readonly object[];
  readonly model: string;
  readonly inputTokens: number;
  readonly outputTokens: number;
}

export interface ToolCall {
  readonly id: string;
  readonly name: string;
  /** JSON, if the model got it right. */
  readonly arguments: string;
}

export interface ModelRequest {
  readonly messages: readonly Message[];
  readonly tools: readonly Tool[];
  /** Asks for prose. The tools stay listed, as some servers refuse a history of calls without them. */
  readonly textOnly?: boolean;
  /** A JSON Schema for the reply's text. */
  readonly schema?: object;
}

/** One call to one of the OpenAI APIs. */
export type Protocol = (
  client: OpenAI,
  config: ModelConfig,
  request: ModelRequest,
  signal: AbortSignal,
) => Promise<ModelReply>;

/**
 * A model behind any protocol. Retries, tracing and JSON output each wrap one `Model` in another.
 *
 * @example
 * const { text } = await connectModel(config)({ messages: [{ role: 'user', text: 'Say hello.' }], tools: [] }, signal);
 */
export type Model = (request: ModelRequest, signal: AbortSignal) => Promise<ModelReply>;
