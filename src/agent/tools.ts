import { PLAN_FIELDS, portableObject, type Schema, STEP_FIELDS } from '../plan/tool-schema.ts';
import { closed } from './model/json-output.ts';
import type { Tool } from './model/types.ts';

const string = { type: 'string' } as const;
const labels = { name: string, description: string };
/** Some constrained decoders allow no keys in an object unless the schema says so. */
const params = { type: 'object', additionalProperties: true };
const opened = (schema: Schema) => (schema.type === 'object' && !schema.properties ? params : schema);
const step = closed({}, Object.fromEntries(Object.entries(STEP_FIELDS).map(([name, field]) => [name, opened(field)])));
/** The limit stops a model that has begun to repeat the same step. */
const steps = { type: 'array', items: step, minItems: 1, maxItems: 10 };
const planForms = (first: object) => [
  closed({ ...first, params, sql: string }),
  closed({ ...first, params, steps }, { sql: string }),
];

/** The same for every task: tools come first in the prompt, and a change would defeat its cache. */
export const TOOLS: readonly Tool[] = [
  {
    name: 'answer',
    description: 'Runs a plan and gives its rows to the asker.',
    parameters: portableObject({ properties: { ...labels, ...PLAN_FIELDS, recipe: string } }),
    forms: [...planForms(labels), closed({ recipe: string, params })],
  },
  {
    name: 'inspect',
    description: 'Runs a plan and shows you a few of its rows.',
    parameters: portableObject({ properties: PLAN_FIELDS }),
    forms: planForms({}),
  },
  {
    name: 'search',
    description: 'Shows more operations, by keywords or by their paths or tables.',
    parameters: { type: 'object', properties: { text: string }, required: ['text'] },
  },
];
