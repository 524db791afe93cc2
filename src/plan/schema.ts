import { z } from 'zod';
import { invalidPlan } from '../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { checkDepth } from '../sources/json-text.ts';
import { namedValues, stepSchema } from '../sources/step.ts';
import { didYouMean } from '../suggest.ts';

const MAX_STEPS = 200;

export const planSchema = z.strictObject({
  params: namedValues.optional(),
  steps: z.array(stepSchema).max(MAX_STEPS),
  sql: z.string().optional().describe('One DuckDB SELECT over the tables of the APIs and of the steps.'),
});

/** @example { steps: [{ name: 'orders', path: '/orders' }], sql: 'SELECT sum(total) FROM orders' } */
export type Plan = z.infer<typeof planSchema>;

/** Checks a plan's form, and gives the flat one-step form its `steps`. `maxSteps` can only raise the usual limit. */
export function parsePlan(input: unknown, maxSteps = MAX_STEPS): Plan {
  if (!isObject(input)) throw invalidPlan('A plan is an object with `steps` and `sql`.');
  checkDepth(input);
  const { params, sql, steps, ...flat } = withoutBlanks(input);
  const schema = maxSteps > MAX_STEPS ? planSchema.extend({ steps: z.array(stepSchema).max(maxSteps) }) : planSchema;
  const parsed = schema.safeParse(
    steps === undefined
      ? { params, sql, steps: Object.keys(flat).length > 0 ? [flat] : [] }
      : spread(flat, steps, params, sql),
  );
  if (!parsed.success) throw invalidPlan(parsed.error.issues.map(describeIssue).join(' '));
  const plan = parsed.data;
  if (plan.steps.length === 0 && plan.sql === undefined) {
    throw invalidPlan('A plan needs `sql`, a `path`, a GraphQL `query`, or `steps` that each have one.');
  }
  return { ...(plan.params && { params: plan.params }), steps: plan.steps, ...(plan.sql && { sql: plan.sql }) };
}

/** The first step without a name is `data`; later ones are `data_2`, `data_3`. */
export function stepNames({ steps }: Plan): string[] {
  let unnamed = 0;
  return steps.map(({ name }) => name ?? (++unnamed === 1 ? 'data' : `data_${unnamed}`));
}

/** An `api` beside `steps` is the default for each of them. */
function spread({ api, ...rest }: Record<string, unknown>, steps: unknown, params: unknown, sql: unknown): unknown {
  const fill = (step: unknown) =>
    isObject(step) ? { ...(api !== undefined && { api }), ...withoutBlanks(step) } : step;
  return { ...rest, params, sql, steps: Array.isArray(steps) ? steps.map(fill) : steps };
}

/** Drops nulls and empty text, and no more: stored recipes and idempotency records are found by a digest of the rest. */
export function withoutBlanks(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, field]) => field != null && field !== ''));
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const where = z.core.toDotPath(issue.path) || 'the plan';
  if (issue.code !== 'unrecognized_keys') return `${where}: ${issue.message}.`;
  const known = [...Object.keys(stepSchema.shape), ...Object.keys(planSchema.shape)];
  return issue.keys
    .map((key) => {
      if (!known.includes(key)) return `Unknown field "${key}" in ${where}.${didYouMean(key, known)}`;
      return `"${key}" belongs ${key in planSchema.shape ? 'beside `steps`, not in a step' : 'in a step, not beside `steps`'}.`;
    })
    .join(' ');
}
