import { distance } from 'fastest-levenshtein';
import { LRUCache } from 'lru-cache';
import { SluiceError } from '../../errors.ts';
import type { JsonObject } from '../../json.ts';
import { plain } from '../../paging/vocabulary.ts';
import type { ValueType } from '../../rows/value-type.ts';
import type { Column, SqlFacts, Table } from '../../sql/engine-types.ts';
import { isStatementFault } from '../../sql/explain-error.ts';
import { didYouMean } from '../../suggest.ts';
import type { CheckContext, Statement } from './checked-plan.ts';

/** A table that a SELECT may read, before it has rows. */
export interface KnownTable {
  readonly table: Table;
  /** Its rows cannot have fields that its hint lacks. */
  readonly exact: boolean;
  readonly key: string;
}

const bound = new LRUCache<string, { columns?: readonly Column[] }>({
  maxSize: 4_000_000,
  sizeCalculation: (_, key) => key.length + 500,
});

/** Checks a SELECT's tables and params, and binds it. `columns` is absent where only the data can settle them. */
export async function checkSql(
  text: string,
  params: JsonObject,
  known: readonly KnownTable[],
  { engine, signal }: Pick<CheckContext, 'engine' | 'signal'>,
): Promise<{ statement: Statement; columns?: readonly Column[] }> {
  const facts = await engine.analyze(text, signal);
  checkNames(
    facts,
    params,
    known.map(({ table }) => table.name),
  );
  const used = known.filter(({ table }) => facts.tables.includes(table.name.toLowerCase()));
  const key = `${used.map((each) => each.key).join()}|${text}`;
  let result = bound.get(key);
  if (!result) {
    const tables = used.map(({ table }) => table);
    const columns = await engine.bind({ sql: text, params, tables }, signal).catch((error: unknown) => {
      if (isCertain(SluiceError.from(error), facts, used)) throw error;
      return undefined;
    });
    // A star may stand for more columns than the spec declares.
    const isOpen = facts.star && !used.every(({ exact }) => exact);
    result = { columns: isOpen ? undefined : columns };
    bound.set(key, result);
  }
  return { statement: { text, facts }, columns: result.columns };
}

export function checkNames(facts: SqlFacts, params: JsonObject, tables: readonly string[]): void {
  const lacking = (wanted: readonly string[], names: readonly string[]) =>
    wanted.find((name) => !names.some((each) => each.toLowerCase() === name));
  const table = lacking(facts.tables, tables);
  if (table !== undefined) {
    const offered = tables.filter((name) => !name.endsWith('_meta')).join(', ') || 'none';
    const message = `The SQL reads "${table}", which no earlier step gives.${didYouMean(table, tables)} The tables are: ${offered}. A step's "name" names its table.`;
    throw new SluiceError('invalid_plan', message);
  }
  const param = lacking(facts.params, Object.keys(params));
  if (param !== undefined) {
    throw new SluiceError(
      'invalid_plan',
      `The SQL uses $${param}, which is not in "params".${didYouMean(param, Object.keys(params))}`,
    );
  }
}

/**
 * Whether SQL that failed to bind would also fail on the real rows. A spec's types are hints, and responses have fields
 * that it leaves out, so that holds only for a fault that no data could mend, or a plain typo of a declared name.
 */
function isCertain(error: SluiceError, facts: SqlFacts, used: readonly KnownTable[]): boolean {
  if (error.code !== 'sql_error' || isStatementFault(error.message)) return true;
  // Where a `for_each` could not be bound, its table has no `_input` yet.
  if (error.details.missing !== 'column' || (facts.names.has('_input') && used.some(({ table }) => !table.inputs)))
    return false;
  if (used.every(({ exact, table }) => exact && !hasUnknown(table.hint))) return true;
  if (used.some(({ table }) => !table.hint)) return false;
  const declared = used.flatMap(({ table }) => fieldNames(table.hint)).map((name) => name.toLowerCase());
  const [complaint = ''] = error.message.toLowerCase().split(/\n|did you mean|candidate/);
  return [...facts.names].some(
    (name) =>
      !declared.includes(name) && complaint.includes(`"${name}"`) && declared.some((other) => isTypo(name, other)),
  );
}

function isTypo(typed: string, declared: string): boolean {
  if (plain(typed) === plain(declared)) return true;
  if (declared.length < 4 || /\d/.test(typed + declared)) return false;
  const edits = distance(typed, declared);
  return edits === 1 || (edits === 2 && [...typed].sort().join() === [...declared].sort().join());
}

function fieldNames(type: ValueType | undefined): string[] {
  if (type?.kind === 'list') return fieldNames(type.item);
  return type?.kind === 'object' ? [...type.fields].flatMap(([name, field]) => [name, ...fieldNames(field)]) : [];
}

function hasUnknown(type: ValueType | undefined): boolean {
  if (type?.kind === 'list') return hasUnknown(type.item);
  return type?.kind === 'object' ? [...type.fields.values()].some(hasUnknown) : !type || type.kind === 'unknown';
}
