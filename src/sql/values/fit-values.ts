import { type JsonObject, stringifyJson } from '../../json.ts';
import { scalar, someScalar } from '../../rows/sql-type.ts';
import type { Typing } from '../../rows/typing-options.ts';
import type { Analysis } from '../analyze/analyzer.ts';
import type { ColumnUsage } from '../analyze/column-usage.ts';
import type { SyntaxNode } from '../analyze/syntax-tree.ts';
import { usedColumns, usesInput } from '../load/table-load.ts';
import type { TypedTable } from '../types/table-types.ts';
import { selectOf } from './build-syntax.ts';
import { contentOfTexts, type FlowColumn, type Pass, structOf } from './flow.ts';
import { visitQuery } from './queries.ts';

const QUOTED_FRACTION = /['"] *[-+]?\d*\.\d+ *['"]/;

export interface Fitted {
  readonly tables: readonly TypedTable[];
  readonly warnings: readonly string[];
  /** The converted fields that the SQL handles as text. */
  readonly asSent: ReadonlySet<string>;
  /** Absent if the SQL is right as it stands. */
  readonly rewritten?: { readonly tree: SyntaxNode; readonly unnamed: Pass['unnamed'] };
}

/** Gives the SQL of each statement, as DuckDB's `json_deserialize_sql` prints it. */
export type Printer = (statements: readonly SyntaxNode[]) => Promise<readonly string[]>;

/**
 * Makes values that came as text behave as what they are. It follows each column through the query, and converts it
 * wherever it is ordered, compared by size or calculated with. Where the SQL handles a converted column as text instead,
 * the tables are typed again with that column as it was sent.
 *
 * @example `SELECT total FROM t ORDER BY total` becomes `SELECT total FROM t ORDER BY TRY_CAST(t.total AS DECIMAL(21, 2))`.
 */
export function fitValues(
  { sql, tree: written, usage }: Analysis,
  params: JsonObject,
  base: Typing,
  typeTables: (typing: Typing) => readonly TypedTable[],
): Fitted {
  const [asSent, asPlain] = [new Set<string>(), new Set<string>()];
  const quotesFraction = QUOTED_FRACTION.test(sql) || QUOTED_FRACTION.test(stringifyJson(params));
  for (;;) {
    const typing = { asSent: new Set(asSent), ...base, asPlain };
    const tables = typeTables(typing);
    const columns = new Map(tables.map((typed) => [typed.table.name.toLowerCase(), columnsOf(typed, usage)]));
    const isAffected = ({ type }: FlowColumn) =>
      type && someScalar(type, ({ holds, partly, converted }) => holds || partly || converted);
    if (!quotesFraction && ![...columns.values()].flat().some(isAffected)) return { tables, asSent, warnings: [] };

    // A location may be 2^64 - 1, which a double has changed.
    const tree: SyntaxNode = JSON.parse(
      JSON.stringify(written, (key, value) => (key.startsWith('query_location') ? undefined : value)),
    );
    const asked = asSent.size + asPlain.size;
    const pass: Pass = {
      tables: columns,
      params,
      typing,
      asSent,
      asPlain,
      warnings: new Set(),
      unnamed: new Map(),
      changes: 0,
      visitQuery,
    };
    visitQuery(pass, tree.node as SyntaxNode, undefined);
    if (asSent.size + asPlain.size > asked) continue;
    return {
      tables,
      asSent,
      warnings: [...pass.warnings],
      rewritten: pass.changes > 0 ? { tree, unnamed: pass.unnamed } : undefined,
    };
  }
}

/** DuckDB names a column after its expression, so a changed one is given the name of what was written. */
export async function printRewritten(
  { tree, unnamed }: NonNullable<Fitted['rewritten']>,
  print: Printer,
): Promise<string> {
  const selects =
    unnamed.size > 0 ? await print([...unnamed.values()].map((json) => ({ node: selectOf([JSON.parse(json)]) }))) : [];
  for (const [at, node] of [...unnamed.keys()].entries())
    Object.assign(node, { alias: selects[at]?.slice('SELECT '.length) });
  return (await print([tree]))[0] as string;
}

function columnsOf(typed: TypedTable, usage: ColumnUsage): FlowColumn[] {
  const columns = usedColumns(typed, usage).map(({ name, type }) => ({ name: name.toLowerCase(), type }));
  if (!usesInput(typed, usage)) return columns;
  const inputs = typed.inputs.map(({ name, type }) => {
    const values = /^(VARCHAR|JSON)$/.test(type) ? typed.table.parts.flatMap(({ input }) => input?.[name] ?? []) : [];
    const holds = contentOfTexts(values.map(String));
    return {
      name,
      type: { ...scalar(type), field: `_input.${name}`, holds: holds?.kind === 'number' ? holds : undefined },
    };
  });
  return [...columns, { name: '_input', type: structOf(inputs) }];
}
