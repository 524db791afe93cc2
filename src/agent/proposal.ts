import { isObject, type Json, type JsonObject, stringifyJson } from '../json.ts';
import type { Plan } from '../plan/schema.ts';
import { readArguments } from '../plan/tool-arguments.ts';
import type { Step } from '../sources/step.ts';
import { withDollarParams } from './prompt.ts';
import type { Task } from './types.ts';

/** The arguments of `answer` or `inspect`: the plan or recipe call to run, and the model's name and description for it. */
export interface Proposal {
  readonly input: JsonObject;
  readonly name?: string;
  readonly description?: string;
}

export async function readProposal(args: JsonObject, { engine, signal }: Task): Promise<Proposal> {
  const { name, description, recipe, ...fields } = readArguments(args);
  const label = { name: asText(name), description: asText(description) };
  const hasCall = fields.path || fields.query;
  if (recipe && !fields.steps && !hasCall) {
    return { input: { recipe, params: fields.params ?? {}, ...(fields.sql ? { sql: fields.sql } : {}) } };
  }
  if (fields.steps || !hasCall || !label.name || typeof fields.sql !== 'string') return { ...label, input: fields };
  // SQL that does not parse is reported when the plan is checked.
  const { tables } = await engine.analyze(fields.sql, signal).catch(() => ({ tables: [] }));
  return { ...label, input: namesTable(label.name, tables) ? { name: label.name, ...fields } : fields };
}

/** One line on how the question was read: the plan's description with its values filled in, or else what it fetches. */
export function describeReading(proposal: Proposal, plan: Plan, recipes: Task['recipes']): string {
  const params = { ...plan.params, ...(isObject(proposal.input.params) && proposal.input.params) };
  const recipe = recipes.find(({ name }) => name === proposal.input.recipe);
  const template =
    proposal.description ??
    (recipe && withDollarParams(recipe.description)) ??
    `Computed from ${[...new Set(plan.steps.map(describeStep))].join(', ') || 'no API data'}`;
  const unmentioned = new Map([...plan.steps.flatMap(fixedFilters), ...Object.entries(params)]);
  const line = template.replace(/\$(\w+)/g, (reference, name: string) => {
    unmentioned.delete(name);
    return Object.hasOwn(params, name) ? showValue(params[name]) : reference;
  });
  const values = [...unmentioned].map(([name, value]) => `${name}: ${showValue(value)}`).join(', ');
  return `${line.replace(/\.$/, '')}${values && ` (${values})`}.`;
}

/** The model's description may leave out a filter that it sent. */
function fixedFilters({ query_params, variables }: Step): [string, Json][] {
  return Object.entries({ ...query_params, ...variables }).filter(([, value]) => !/^\$\w+$/.test(showValue(value)));
}

/** In a flat plan `name` could be the plan's or its table's. The tables that the SQL reads tell which. */
function namesTable(name: string, tables: readonly string[]): boolean {
  const read = tables.map((table) => table.replace(/_meta$/, ''));
  return read.includes(name.toLowerCase()) && !read.includes('data');
}

function describeStep({ api, method = 'GET', path }: Step): string {
  return path ? `${method} ${path}` : `a GraphQL request${api ? ` to ${api}` : ''}`;
}

function showValue(value: Json | undefined): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

function asText(value: Json | undefined): string | undefined {
  return typeof value === 'string' ? value.replace(/\s+/g, ' ').trim() || undefined : undefined;
}
