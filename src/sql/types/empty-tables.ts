import { nullType } from '../../rows/column-layout.ts';
import type { ColumnUsage } from '../analyze/column-usage.ts';
import { isClock } from '../analyze/syntax-tree.ts';
import type { TypedTable } from './table-types.ts';

/**
 * An empty table cannot show which columns it would have had. So that the SQL still binds, each table that `isOpen` picks
 * gets a NULL column for every name that the SQL looks for in it, or that no other table has.
 */
export function addColumnsToEmptyTables(
  tables: readonly TypedTable[],
  usage: ColumnUsage,
  isOpen: (table: TypedTable) => boolean,
): TypedTable[] {
  const namesOf = ({ columns }: TypedTable) => columns.map(({ name }) => name.toLowerCase());
  const claimed = new Set(tables.some(isOpen) ? tables.flatMap(namesOf) : []);
  return tables.map((typed) => {
    if (!isOpen(typed)) return typed;
    const wanted = new Set(usage.shared);
    for (const [first = '', second] of usage.references) {
      if (second !== undefined && usage.sources.get(first) === typed.table.name.toLowerCase()) wanted.add(second);
      else if (!usage.sources.has(first) && !claimed.has(first) && !isClock(first)) wanted.add(first);
    }
    for (const name of wanted) claimed.add(name);
    for (const name of [...namesOf(typed), 'rowid', ...(typed.inputs.length > 0 ? ['_input'] : [])])
      wanted.delete(name);
    // `* EXCLUDE (_input)` must leave a column.
    if (usage.star && usage.names.has('_input') && wanted.size + typed.columns.length === 0) wanted.add('value');
    const added = [...wanted].map((name) => ({ name, path: [name], type: nullType(usage.usedAs.get(name)) }));
    return { ...typed, columns: [...typed.columns, ...added] };
  });
}
