import type { Catalog } from '../catalog.ts';
import { type Detail, FULL, LEAN, USUAL, wasCut } from '../describe/detail.ts';
import type { OperationView } from '../dialect.ts';
import { DIALECTS } from '../dialects.ts';
import { callFor } from '../tables/tables.ts';
import type { SearchMatch } from './entry.ts';
import { type FindOptions, find } from './find.ts';

/** How many of the best hits are shown with the usual detail. The others get less. */
const DETAILED_HITS = 4;

/** @example (await gateway.search({ text: 'loans' })).operations[0]?.operation // 'GET /loans' */
export interface OperationHit extends OperationView {
  readonly api: string;
  /** `GET /orders`, or a root field. */
  readonly operation: string;
  /** How SQL reads it, with a `?` for each required argument. Absent where only a step can call it. */
  readonly table?: string;
  /** Present on an operation that changes something, which only `mutate` runs. */
  readonly write?: true;
  /** Values and forms that its fields had in earlier reads, such as `status: 'open', 'paid'`. Others may exist. */
  readonly seen?: readonly string[];
}

/** The operations that a question or a few words call for, best first. */
export function searchOperations(catalogs: readonly Catalog[], text: string, options: FindOptions): OperationHit[] {
  return find(catalogs, text, options).map((match, rank) => {
    const { catalog, operation, isExact } = match;
    const { view, searchFor } = DIALECTS[catalog.kind].describer.searchResult(match, detailFor(match, rank));
    const shown = [view.columns, view.types ?? [], ...Object.values(view.arguments)].flat();
    const isCut = !isExact && view.columns.length > 0 && shown.some(wasCut);
    const table = callFor(catalog, operation);
    return {
      api: operation.api,
      operation: operation.id,
      ...(table && { table }),
      ...(operation.access === 'write' && { write: true }),
      ...view,
      ...(isCut && { note: `Search for ${searchFor} to see what was cut.` }),
    };
  });
}

export function detailFor({ isExact, stems }: SearchMatch, rank: number): Detail {
  return { ...(isExact ? FULL : rank < DETAILED_HITS ? USUAL : LEAN), stems };
}
