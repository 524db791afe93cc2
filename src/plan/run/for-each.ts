import { SluiceError } from '../../errors.ts';
import type { JsonObject } from '../../json.ts';
import type { Table } from '../../sql/engine-types.ts';
import { checkReferences } from '../check/check-plan.ts';
import type { CheckedStep } from '../check/checked-plan.ts';
import type { RunContext } from './context.ts';
import type { Inputs } from './inputs.ts';

const MAX_INPUT_CHARS = 32_000_000;

export async function inputsOf(
  step: CheckedStep,
  params: JsonObject,
  tables: readonly Table[],
  run: RunContext,
): Promise<Inputs> {
  if (!step.forEach) return { rows: [undefined] };
  const { max_fan_out } = run.limits;
  const budget = { rows: max_fan_out, chars: MAX_INPUT_CHARS };
  const { columns, rows, rowCount, truncated } = await run.engine.run(
    {
      sql: step.forEach.text,
      params,
      tables,
      stopAtBudget: true,
      asSent: true,
      clock: { now: run.workspace.now, timezone: run.timezone },
    },
    budget,
    run.signal,
  );
  if (truncated) {
    throw new SluiceError(
      'limit_exceeded',
      `for_each gives at least ${rowCount} rows, and limits.max_fan_out is ${max_fan_out}. Narrow its SELECT, add DISTINCT, batch ids with list(), or fetch the whole list once and join.`,
    );
  }
  const names = columns.map(({ name }) => name);
  // An empty table with no declared columns cannot name them, and no call will need them.
  if (rows.length > 0)
    checkReferences(
      step.sources.flatMap(({ needs }) => needs),
      [...names, ...Object.keys(params)],
    );
  return { columns, rows: rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at] ?? null]))) };
}
