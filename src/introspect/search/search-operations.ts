import type { Catalog } from '../catalog.ts';
import { FULL, LEAN, USUAL, wasCut } from '../describe/detail.ts';
import type { OperationView } from '../dialect.ts';
import { DIALECTS } from '../dialects.ts';
import { callFor } from '../tables/tables.ts';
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

/** The operations that a text names or calls for, best first. */
export function searchOperations(catalogs: readonly Catalog[], text: string, options: FindOptions): OperationHit[] {
  const matches = find(catalogs, text, options);
  const isOneName = matches.filter(({ isExact }) => isExact).length === 1;
  return matches.map((match, rank) => {
    const { catalog, operation, isNamed, isExact, stems } = match;
    // One operation in full can take many thousands of tokens, so several names get the usual detail.
    const isFull = isExact && isOneName;
    const detail = isFull ? FULL : isNamed || rank < DETAILED_HITS ? USUAL : LEAN;
    const { view, searchFor } = DIALECTS[catalog.kind].describer.searchResult(match, { ...detail, stems });
    const shown = [view.columns, view.types ?? [], ...Object.values(view.arguments)].flat();
    const isCut = !isFull && view.columns.length > 0 && shown.some(wasCut);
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
