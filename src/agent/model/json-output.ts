import { isObject, stringifyJson } from '../../json.ts';
import { parseArguments } from './arguments.ts';
import type { Message, Model, ModelReply, ObjectSchema, Tool } from './types.ts';

const MAIN_TOOL = 'answer';
const PLAIN_TEXT: Tool = {
  name: 'reply',
  description: 'When no listed column holds what is asked, says so. When the question is unclear, asks.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
};

/**
 * Gives tools to a model that cannot call them. Each reply is one JSON object, held to a schema: the main tool's
 * arguments bare, just as the examples show them, or another tool's under its name.
 */
export function withJsonOutput(model: Model): Model {
  return async ({ messages, tools, textOnly }, signal) => {
    if (tools.length === 0) return model({ messages, tools }, signal);
    const all = [...tools, PLAIN_TEXT];
    const schema = { anyOf: (textOnly ? [PLAIN_TEXT] : all).flatMap(turnSchemas) };
    return decode(await model({ messages: withoutToolRoles(messages, all), tools: [], schema }, signal), all);
  };
}

/** The schema of an object that has these properties and no others. */
export function closed(required: Record<string, object>, optional: Record<string, object> = {}): ObjectSchema {
  const properties = { ...required, ...optional };
  return { type: 'object', properties, required: Object.keys(required), additionalProperties: false };
}

function turnSchemas({ name, parameters, forms = [parameters] }: Tool): readonly ObjectSchema[] {
  return name === MAIN_TOOL ? forms : forms.map((form) => closed({ [name]: form }));
}

function withoutToolRoles(messages: readonly Message[], tools: readonly Tool[]): Message[] {
  const others = tools
    .filter(({ name }) => name !== MAIN_TOOL)
    .map(({ name, description, parameters }) => {
      const fields = Object.keys(parameters.properties).map((field) => `"${field}":...`);
      return `{"${name}":{${fields}}} ${description}`;
    });
  const manual = `Reply with one line of JSON. To call ${MAIN_TOOL}, write the plan as in the examples. Otherwise:\n${others.join('\n')}`;
  return messages.map((message) => {
    if (message.role === 'system') return { role: 'system', text: `${message.text}\n\n${manual}` };
    return message.role === 'tool' ? { role: 'user', text: message.text } : message;
  });
}

function decode(reply: ModelReply, tools: readonly Tool[]): ModelReply {
  const asCall = (name: string, written: string) => ({
    ...reply,
    text: '',
    calls: [{ id: name, name, arguments: written }],
  });
  try {
    const turn = parseArguments(reply.text);
    for (const { name } of tools) {
      const fields = turn[name];
      if (!isObject(fields)) continue;
      return name === PLAIN_TEXT.name
        ? { ...reply, text: String(fields.text ?? '') }
        : asCall(name, stringifyJson(fields));
    }
  } catch {
    // The main tool reports the fault to the model.
  }
  return asCall(MAIN_TOOL, reply.text);
}
