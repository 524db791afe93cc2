import { type Json, valueAt } from '../json.ts';
import { AsideFilter, mayBeTotal } from '../rows/csv-asides.ts';
import type { Reading } from './reading.ts';

/** Leaves out a CSV's last row if it is the total of all the pages, which its own page could not show. */
export async function withoutTotalOfPages(reading: Reading): Promise<Reading> {
  const { untyped } = reading.first.response;
  if (untyped?.format !== 'csv') return reading;
  const parts = reading.parts.filter(({ rows, take }) => (take ?? rows.count) > 0);
  const last = parts.at(-1);
  const cellsOf = (row: Json | undefined) => untyped.columns.map((name) => String(valueAt(row, [name]) ?? ''));
  if (parts.length < 2 || !last || last.take !== undefined || !mayBeTotal(cellsOf(last.rows.last()))) return reading;

  const asides = new AsideFilter();
  for (const { rows, take } of parts) for (const row of (await rows.values()).slice(0, take)) asides.next(cellsOf(row));
  const total = cellsOf(last.rows.last());
  if (asides.next().length > 0) return reading;
  return {
    ...reading,
    parts: [...parts.slice(0, -1), { ...last, take: last.rows.count - 1 }],
    count: reading.count - 1,
    notes: [
      ...reading.notes.filter((note) => !note.endsWith(`: "${total.join()}".`)),
      `The last row of the CSV is the total of all its pages, and was left out: "${total.join()}".`,
    ],
  };
}
