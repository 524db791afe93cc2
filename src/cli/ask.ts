import { text } from 'node:stream/consumers';
import { SluiceError } from '../errors.ts';
import { printResult } from './output.ts';
import { type CallOptions, withGateway } from './with-gateway.ts';

interface AskOptions extends CallOptions {
  readonly summarize?: boolean;
  readonly fresh?: boolean;
}

export async function ask(words: readonly string[], options: AskOptions): Promise<void> {
  const typed = words.join(' ');
  const question = (typed === '-' ? await text(process.stdin) : typed).trim();
  if (!question) throw new SluiceError('invalid_plan', 'The question is empty.');
  const { summarize, fresh, format, timezone } = options;
  const result = await withGateway(options, (gateway, call) =>
    gateway.query({ question, summarize, fresh, timezone }, call),
  );
  printResult(result, format);
  // A script must not take a clarifying question or a refusal for an empty result.
  if (result.columns.length === 0) process.exitCode = 2;
}
