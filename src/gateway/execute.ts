import { may } from '../caller.ts';
import { invalidPlan, SluiceError } from '../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { checkNames } from '../plan/check/check-sql.ts';
import type { CheckedPlan } from '../plan/check/checked-plan.ts';
import type { Result } from '../plan/result.ts';
import type { FullRun } from '../plan/run/run-plan.ts';
import { type Plan, parsePlan } from '../plan/schema.ts';
import { readArguments } from '../plan/tool-arguments.ts';
import { withFlatParams } from '../recipes/names.ts';
import type { RecipeCall } from '../recipes/registry.ts';
import { tableReferences } from '../sql/scopes/table-references.ts';
import type { Job } from './job.ts';

export async function execute(raw: JsonObject, job: Job): Promise<Result> {
  const input = readArguments(raw);
  if (input.handle !== undefined) return queryHandle(input, job);
  const { plan, use } = await planOf(input, job);
  const result = await withHandle(await job.run(await job.check(plan, false)), job);
  if (!use) return result;
  job.services.registry.countUse(use, job.scope);
  return { ...result, recipe: use.name };
}

/** The plan that an input spells out, or names as a recipe. The input has been through `readArguments`. */
export async function planOf(input: JsonObject, job: Job): Promise<{ plan: Plan; use?: RecipeCall }> {
  if (input.recipe === undefined) {
    const { plan: inner, ...rest } = input;
    // A result's `plan` may be sent back as it came, and a dry run's has a step for each write.
    const plan = parsePlan(isObject(inner) ? { ...inner, ...rest } : input, job.services.config.limits.max_writes);
    const hasPlainParams = Object.keys(plan.params ?? {}).every((name) => /^[A-Za-z_]\w*$/.test(name));
    return { plan: hasPlainParams ? plan : withFlatParams(plan).plan };
  }
  const { name, params } = readNamed(input, 'recipe', ['params']);
  const use = await job.lookUp(() => job.services.registry.resolve(name, params, job.scope));
  return { plan: use.plan, use };
}

export async function withHandle({ checked, result }: FullRun, job: Job): Promise<Result> {
  const { handles, config } = job.services;
  const handle = await handles.open(job.caller, checked, job.workspace, config.limits.handle_ttl);
  return { ...result, handle, ...(checked.written && { plan: checked.plan }) };
}

async function queryHandle(input: JsonObject, job: Job): Promise<Result> {
  const { name: handle, params } = readNamed(input, 'handle', ['sql', 'params']);
  const { handles, config } = job.services;
  const found = await handles.find(handle, job.caller, (workspace) => job.adopt(workspace));
  if (!found?.plan.steps.every(({ api = '' }) => job.apis.has(api) && may(job.caller, 'read', api))) {
    const advice = 'Run the plan again, unless it makes writes: those would be repeated.';
    throw new SluiceError('not_found', `The handle is unknown here, or has expired. ${advice}`);
  }
  const checked = found.checked ?? { ...(await job.check(found.plan, false)), written: found.written };
  if (job.hides(checked))
    throw new SluiceError('not_found', 'The handle reads an operation that is no longer available.');
  const { sql: text } = input;
  if (text !== undefined && typeof text !== 'string') throw invalidPlan('"sql" must be text.');
  const next = await planOnHandle(checked, text, params, job);
  const run = await job.run(next, {}, { ...checked.params, ...params }).finally(() => handles.remeasure(handle));
  const result = { ...run.result, ...(next.steps !== checked.steps && { plan: next.plan }) };
  if (found.checked) return { ...result, handle };
  await handles.open(job.caller, checked, job.workspace, config.limits.handle_ttl, handle);
  const note = "The handle's tables were not held here, so they were fetched again and may have changed.";
  return { ...result, handle, warnings: [note, ...result.warnings] };
}

/**
 * The handle's steps under other SQL. SQL that names API tables is compiled afresh instead, since the steps may hold only
 * the rows and columns that the first SQL needed. What they have already fetched is still not fetched again.
 */
async function planOnHandle(checked: CheckedPlan, text: string | undefined, given: JsonObject, job: Job) {
  const { engine } = job.services;
  const params = { ...checked.params, ...given };
  if (text === undefined) {
    const isChanged = checked.written && !checked.writes && Object.keys(given).length > 0;
    return isChanged ? job.check({ ...checked.written, params }, false) : checked;
  }
  const tables = checked.steps.flatMap(({ name, sources }) =>
    sources.flatMap(({ suffix }) => [name + suffix, `${name}${suffix}_meta`].map((table) => table.toLowerCase())),
  );
  const references = tableReferences((await engine.parse(text, job.signal)).tree);
  const own = references.filter(({ schema, name }) => schema === undefined && tables.includes(name.toLowerCase()));
  if (own.length < references.length && !checked.writes) {
    const isAllCompiled = checked.written?.steps.length === 0;
    return job.check({ params, steps: isAllCompiled && own.length === 0 ? [] : checked.plan.steps, sql: text }, false);
  }
  const facts = await engine.analyze(text, job.signal);
  checkNames(facts, params, tables);
  return { ...checked, sql: { text, facts } };
}

/** Checks an input that names a recipe or a handle under `key`, and may have no fields but that and `others`. */
function readNamed(input: JsonObject, key: 'recipe' | 'handle', others: readonly string[]) {
  const { [key]: name, params = {} } = input;
  const stray = Object.keys(input).find((field) => field !== key && !others.includes(field));
  if (stray !== undefined) throw invalidPlan(`"${key}" goes only with ${others.join(' and ')}, not with "${stray}".`);
  if (typeof name !== 'string' || !isObject(params))
    throw invalidPlan(`"${key}" must be text, and "params" an object.`);
  return { name, params };
}
