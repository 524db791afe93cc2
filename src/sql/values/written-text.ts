import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../json.ts';
import type { Analysis } from '../analyze/analyzer.ts';
import type { Table } from '../engine-types.ts';
import { typeTable } from '../types/table-types.ts';
import { fitValues } from './fit-values.ts';

/** Where the SQL handles a CSV's formatted numbers only as text, gives the tables with those cells as they were written. */
export async function withWrittenNumbers(
  tables: readonly Table[],
  analysis: Analysis,
  params: JsonObject,
): Promise<readonly Table[]> {
  if (!tables.some(({ formatted }) => formatted)) return tables;
  const fit = (all: readonly Table[]) =>
    fitValues(analysis, params, { use: analysis.usage }, (typing) => all.map((table) => typeTable(table, typing)));
  const asText = [...fit(tables).asSent];
  const fieldsOf = (table: Table | undefined) => asText.filter((field) => table?.formatted?.fields.has(field));
  const written = await Promise.all(
    tables.map((table) => (fieldsOf(table).length > 0 && table.formatted?.asWritten(fieldsOf(table))) || table),
  );
  const declared = (type: 'number' | 'text') =>
    written.map((table, at) => ({
      ...table,
      types: { ...table.types, ...Object.fromEntries(fieldsOf(tables[at]).map((field) => [field, type])) },
    }));
  // If calling them numbers would change the SQL, it also orders or sums them, and needs their values.
  const texts = declared('text');
  return isDeepStrictEqual(fit(declared('number')).rewritten?.tree, fit(texts).rewritten?.tree) ? texts : tables;
}
