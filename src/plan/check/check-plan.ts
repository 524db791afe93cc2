import { SluiceError } from '../../errors.ts';
import type { JsonObject } from '../../json.ts';
import { compileStep } from '../../sources/compile.ts';
import type { Source } from '../../sources/source.ts';
import type { Step } from '../../sources/step.ts';
import { looksLikeWrite } from '../../sources/step.ts';
import type { Column, SqlFacts, Table } from '../../sql/engine-types.ts';
import { didYouMean } from '../../suggest.ts';
import { compileSql } from '../compile/compile-sql.ts';
import { type Plan, stepNames } from '../schema.ts';
import { tableFrame } from '../tables.ts';
import { checkSql, type KnownTable } from './check-sql.ts';
import type { CheckContext, CheckedPlan, CheckedStep } from './checked-plan.ts';
import { tableTarget } from './table-target.ts';

/** Compiles the API tables that a plan's SQL names to steps, and finds every fault that can be found before a request leaves. */
export async function checkPlan(plan: Plan, context: CheckContext): Promise<CheckedPlan> {
  const params = plan.params ?? {};
  const steps: CheckedStep[] = [];
  const known: KnownTable[] = [];
  const notes = new Set<string>();
  const names = stepNames(plan);
  const target = tableTarget(names, steps, known, { ...context, params }, async (step, name, said) => {
    for (const note of said) notes.add(note);
    steps.push(await checkStep({ name, ...step }, name, params, known, context));
  });
  for (const [index, step] of plan.steps.entries()) {
    const name = names[index] as string;
    try {
      const for_each = step.for_each && (await compileSql(step.for_each, target).catch(inForEach));
      steps.push(await checkStep({ ...step, ...(for_each && { for_each }) }, name, params, known, context));
    } catch (error) {
      reportBlockedWrite(step, SluiceError.from(error), context);
      throw plan.steps.length > 1 ? inStep(name, error) : error;
    }
  }
  const text = plan.sql && (await compileSql(plan.sql, target));
  const sql = text === undefined ? undefined : (await checkSql(text, params, known, context)).statement;
  return {
    plan: { ...plan, steps: steps.map(({ step }) => step), ...(text && { sql: text }) },
    ...(steps.length > plan.steps.length && { written: plan }),
    params,
    steps,
    sql,
    notes: [...notes],
    apis: [...new Set(steps.map(({ api }) => api))],
    writes: steps.some(({ writes }) => writes),
  };
}

export function inStep(name: string, error: unknown): SluiceError {
  const failure = SluiceError.from(error);
  return failure.code === 'cancelled' ? failure : failure.with({ message: `Step "${name}": ${failure.message}` });
}

function reportBlockedWrite(step: Step, { code, details }: SluiceError, context: CheckContext): void {
  const operation = typeof details.operation === 'string' ? details.operation : undefined;
  if (!operation && !(code === 'blocked' && looksLikeWrite(step))) return;
  context.onBlockedWrite?.({ ...step, api: typeof details.api === 'string' ? details.api : step.api }, operation);
}

/** A plan has several SELECTs, and a model that is not told which one failed corrects the wrong one. */
function inForEach(error: unknown): never {
  const failure = SluiceError.from(error);
  throw failure.code === 'cancelled' ? failure : failure.with({ message: `for_each: ${failure.message}` });
}

/** Adds the step's tables to `known`. */
async function checkStep(
  written: Step,
  name: string,
  params: JsonObject,
  known: KnownTable[],
  context: CheckContext,
): Promise<CheckedStep> {
  const { id, catalog, sources, step } = await compileStep(written, context.catalogs);
  const writes = checkAccess(sources, step, context.writes);
  const each =
    step.for_each === undefined ? undefined : await checkSql(step.for_each, params, known, context).catch(inForEach);
  // Where the SELECT could not be bound, its columns are checked once it has run.
  const columns = each?.columns?.map((column) => column.name);
  for (const source of sources) {
    if (!each || columns) checkReferences(source.needs, [...(columns ?? []), ...Object.keys(params)]);
    const pending = columns ?? (each ? [...source.needs, ...source.takes] : []);
    source.call(params, new Set([...pending, ...(context.pending ?? [])])).request({ set: [] });
  }
  const own = sources.flatMap((source) => knownTables(name, source, id, each?.columns));
  const taken = own.find(({ table }) =>
    known.some((other) => other.table.name.toLowerCase() === table.name.toLowerCase()),
  );
  if (taken)
    throw new SluiceError(
      'invalid_plan',
      `Two steps give a table named "${taken.table.name}". Give each its own "name".`,
    );
  known.push(...own);
  const until = step.until === undefined ? undefined : await checkUntil(step.until, own, params, context);
  return {
    name,
    api: catalog.config.name,
    operation: sources.map(({ operation }) => operation.id).join(', '),
    step: { ...step, api: catalog.config.name },
    id,
    sources,
    forEach: each?.statement,
    until,
    writes,
  };
}

async function checkUntil(
  condition: string,
  own: readonly KnownTable[],
  params: JsonObject,
  context: CheckContext,
): Promise<SqlFacts> {
  const table = own[0]?.table.name ?? '';
  const text = `SELECT (${condition}\n) FROM "${table}"`;
  const other = (await context.engine.analyze(text, context.signal)).tables.find(
    (name) => name !== table.toLowerCase(),
  );
  if (other === undefined) return (await checkSql(text, params, own, context)).statement.facts;
  throw new SluiceError(
    'invalid_plan',
    `"until" sees only its own step's rows and params, so it cannot read "${other}".`,
  );
}

export function checkReferences(needed: readonly string[], names: readonly string[]): void {
  const missing = needed.find((name) => !names.includes(name));
  if (missing === undefined) return;
  const offered = names.length > 0 ? ` There are: ${names.join(', ')}.` : '';
  throw new SluiceError(
    'invalid_plan',
    `$${missing} has no value: it is neither a param nor a for_each column.${didYouMean(missing, names)}${offered} A literal dollar is written $$.`,
  );
}

function checkAccess(sources: readonly Source[], step: Step, mayWrite: boolean): boolean {
  for (const { operation, label } of sources) {
    const details = { api: operation.api, operation: operation.id };
    if (operation.access === 'blocked') {
      throw new SluiceError(
        'blocked',
        `${label} is blocked: it may write, and is not allowlisted. An operator can list it under allow.writes, or under allow.reads if it changes nothing.`,
        { details },
      );
    }
    if (operation.access === 'write' && !mayWrite) {
      throw new SluiceError(
        'blocked',
        `${label} is blocked here: it writes, and this tool is read-only. Writes go through mutate.`,
        { details },
      );
    }
  }
  const writes = sources.some(({ operation }) => operation.access === 'write');
  if (writes && step.allow_404) throw new SluiceError('invalid_plan', 'A write cannot have "allow_404".');
  if (writes && step.optional)
    throw new SluiceError('invalid_plan', 'A write cannot be "optional": writes stop at the first failure.');
  return writes;
}

function knownTables(name: string, source: Source, id: number, inputs: readonly Column[] | undefined): KnownTable[] {
  const { rows, meta } = tableFrame(name, source, inputs);
  const describe = (table: Table, exact: boolean): KnownTable => ({
    table,
    exact,
    key: `${id}:${table.name}:${JSON.stringify(inputs)}`,
  });
  return [describe(rows, source.table.exact), describe(meta, false)];
}
