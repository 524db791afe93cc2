import { stringifyJson } from '../json.ts';
import type { FullRun } from '../plan/run/run-plan.ts';
import { quoteName } from '../rows/sql-text.ts';
import { resolve } from '../sources/references.ts';
import type { SqlEngine, Table } from '../sql/engine-types.ts';
import { type Constant, scalarsIn } from './constants/constant.ts';
import { unwrap } from './match/mentions.ts';
import type { RecipeCall } from './registry.ts';

/** The signs that a recipe's result does not answer the question that matched it, each as a sentence for the caller. */
export async function misfits({ match }: RecipeCall, run: FullRun, engine: SqlEngine, signal: AbortSignal) {
  // The author of a file vouches for its plan, which leaves only the question's values in doubt.
  if (!match) return run.strayValues(true);
  const found = [...run.mismatches, ...(await run.strayValues())];
  if (found.length > 0) return found;
  if ((match.isRepeat && run.result.row_count === 0) || (!match.asking.empty && filtersOutEverything(run))) {
    return ['This recipe found rows when it was learned, and finds none now. Its filters may no longer fit the data.'];
  }
  const tables = run.fetched.map(({ table }) => table);
  for (const constant of match.unproven) {
    if (await turnsUp(constant, match.ignoresCase === true, tables, engine, signal)) continue;
    return [
      `${stringifyJson(unwrap(constant.value).core)} is nowhere in the data, which may have another name for it.`,
    ];
  }
  return [];
}

/** Whether a request that was sent a word as a filter brought no rows. Under `count(*)`, nothing else would show it. */
export function filtersOutEverything({ fetched, checked }: FullRun): boolean {
  return fetched.some(({ step: { step }, count }) => {
    if (count > 0 || step.for_each) return false;
    const sent = scalarsIn(
      resolve([step.query_params ?? null, step.body ?? null, step.variables ?? null], checked.params),
    );
    return sent.some((value) => /^\p{L}/u.test(String(value))) || /[?(]/.test(step.path ?? step.query ?? '');
  });
}

/** Looks for a value as a whole cell at any depth, in the column that SQL compares it with if there is one. */
async function turnsUp(
  { name, value, place }: Constant,
  ignoresCase: boolean,
  tables: readonly Table[],
  engine: SqlEngine,
  signal: AbortSignal,
) {
  const { before, core, after } = unwrap(value);
  const quoted = (text: string) =>
    stringifyJson(text)
      .slice(1, -1)
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const key = place === 'sql' && name ? `"${quoted(name)}":(\\[([^\\]]*,)?)?` : '[:,[]';
  const anything = '([^"\\\\]|\\\\.)*';
  const flags = ignoresCase || place !== 'sql' ? '(?i)' : '';
  const pattern = `(?i:${key})${flags}"?${before && anything}${quoted(core)}${after && anything}(\\.0)?"?[,}\\]]`;
  for (const table of tables) {
    // `_input` holds what was sent, which proves nothing.
    const bare = { ...table, inputs: undefined, parts: table.parts.map(({ rows, take }) => ({ rows, take })) };
    const sql = `SELECT 1 FROM ${quoteName(table.name)} AS _row WHERE regexp_matches(to_json(_row)::VARCHAR, $pattern) LIMIT 1`;
    const { rowCount } = await engine.run(
      { sql, params: { pattern }, tables: [bare] },
      { rows: 1, chars: 100 },
      signal,
    );
    if (rowCount > 0) return true;
  }
  return false;
}
