import type { JsonObject } from '../../json.ts';
import type { Page } from '../../paging/list.ts';
import { namesSideList } from '../../paging/response/side-lists.ts';
import { EVERY_FIELD, meansOneRow } from '../../paging/response/split-response.ts';
import { paramNamed } from '../../sql/analyze/params.ts';
import type { Operand } from '../../sql/analyze/syntax-tree.ts';
import type { Budget, SqlFacts, Table } from '../../sql/engine-types.ts';
import { hasRowidField } from '../../sql/types/table-types.ts';
import type { CheckedPlan } from '../check/checked-plan.ts';

/** How much of a table a plan reads. */
export interface Demand {
  readonly rows: number;
  readonly everyCall: boolean;
  /** The row count relies on `ORDER BY rowid` being the API's order. */
  readonly byRowid?: boolean;
  /** The identifiers in the SQL that reads the table, which tell whether it means a list or the object around it. */
  readonly names: ReadonlySet<string>;
  /** The identifiers in the SQL that reads its `_meta` table. */
  readonly metaNames?: ReadonlySet<string>;
}

/** A table as it was fetched for some demand. */
export interface Fetched {
  readonly table: Table;
  /** It was fetched only as far as this demand, and may have more. */
  readonly partial?: Demand;
  /** The first pages that another demand may read otherwise, and the names that they were read with. */
  readonly firstPages: readonly Page[];
  readonly readWith: ReadonlySet<string>;
}

const ALL = Number.POSITIVE_INFINITY;

export const EVERYTHING: Demand = { rows: ALL, everyCall: true, names: new Set() };

/** How many of a table's rows the plan's SELECTs can tell apart from the whole. */
export function demandFor(
  table: string,
  plan: CheckedPlan,
  sqlParams: JsonObject,
  shown: string | undefined,
  budget: Budget,
): Demand {
  const name = table.toLowerCase();
  const readers = [
    ...plan.steps.flatMap(({ forEach }) => (forEach ? [{ facts: forEach.facts, params: plan.params }] : [])),
    ...(plan.sql ? [{ facts: plan.sql.facts, params: sqlParams }] : []),
  ];
  const namesAround = (read: string) => {
    const reading = readers.filter(({ facts }) => facts.tables.includes(read));
    return reading.length > 0
      ? new Set(
          reading.flatMap(({ facts }) => [...facts.fields, ...(facts.takenApart.includes(read) ? [EVERY_FIELD] : [])]),
        )
      : undefined;
  };
  const metaNames = namesAround(`${name}_meta`);
  // SQL that reads the envelope from `_meta` takes the table for the list.
  const names = (!metaNames && namesAround(name)) || EVERYTHING.names;
  const rows = Math.max(
    plan.writes ? ALL : 0,
    table === shown ? budget.rows : 0,
    ...readers.map(({ facts, params }) => rowsRead(name, facts, params)),
  );
  return {
    rows,
    everyCall: rows === ALL || metaNames !== undefined,
    names,
    metaNames,
    byRowid: readers.some(({ facts }) => facts.limits.get(name)?.some((limit) => limit.byRowid)),
  };
}

/**
 * Corrects a demand once rows have arrived. Every page is needed to order by an API's own field called rowid, and for a
 * list in the envelope of which each page has its share.
 */
export function reviseDemand(demand: Demand, fetched: Fetched | undefined): Demand {
  if (!fetched) return demand;
  const { byRowid, metaNames } = demand;
  const readsSideList = metaNames && fetched.firstPages.some((page) => namesSideList(page, metaNames));
  return (byRowid && hasRowidField(fetched.table)) || readsSideList
    ? { ...demand, rows: ALL, everyCall: true }
    : demand;
}

export function satisfies({ partial, firstPages, readWith }: Fetched, wanted: Demand): boolean {
  const hasSameRows = firstPages.every((page) => meansOneRow(page, readWith) === meansOneRow(page, wanted.names));
  return hasSameRows && (!partial || (partial.rows >= wanted.rows && (partial.everyCall || !wanted.everyCall)));
}

function rowsRead(table: string, facts: SqlFacts, params: JsonObject): number {
  if (!facts.tables.includes(table)) return 0;
  const limits = facts.limits.get(table);
  return limits?.flatMap(({ terms }) => terms).reduce((sum, term) => sum + rowCountOf(term, params), 0) ?? ALL;
}

/** DuckDB rounds fractions and reads NULL as no limit, so only a plain whole number saves any pages. */
function rowCountOf(term: Operand, params: JsonObject): number {
  const value = 'literal' in term ? term.literal : paramNamed(term.param, params);
  return typeof value !== 'object' && /^\d+$/.test(String(value)) ? Number(value) : ALL;
}
