import type { ApiConfig } from '../../config/types.ts';
import type { RestCatalog, RestOperation } from '../catalog.ts';
import { type Detail, WHOLE } from '../describe/detail.ts';
import type { Describer } from '../dialect.ts';
import { viewOf } from './operation-view.ts';
import { tidy, wordsOf } from './tables.ts';

/** Matches a printed path parameter that adds nothing to what the path itself shows. */
const OBVIOUS = /^[^:]*: (?:string|integer|number|any|uuid) \(required\)(?: \/\*.*)?$/;

export const restDescriber: Describer<RestCatalog> = {
  searchResult({ catalog, operation }, detail) {
    const { meta, ...rest } = viewOf(operation, catalog.config, detail);
    const view = {
      ...rest,
      ...(meta.length > 0 && { meta }),
      ...(rest.columns.length === 0 && { note: 'The spec declares no columns: run it without sql to see them.' }),
    };
    return { view, searchFor: `"${operation.id}"` };
  },

  printMatches(catalog, matches, callFor) {
    const tables = new Map<string, string>();
    return matches.map(({ match: { operation }, detail }) =>
      withCall(callFor(catalog, operation), signatureOf(operation, catalog.config, detail, tables)),
    );
  },

  printAll(catalog, operations, _, callFor) {
    const tables = new Map<string, string>();
    return operations.map((operation) =>
      withCall(callFor(catalog, operation), signatureOf(operation, catalog.config, WHOLE, tables)),
    );
  },

  placeOf({ method, path }) {
    const segments = tidy(path).split('/').filter(Boolean);
    // A path with no fixed segment is the table `root`.
    return { group: method, segments: wordsOf(path).length > 0 ? segments : ['root', ...segments] };
  },
};

function withCall(call: string | undefined, signature: string): string {
  return call ? `${call} = ${signature}` : signature;
}

/** Prints an operation for the prompt. `tables` holds the column lists printed so far, so that none is repeated. */
function signatureOf(operation: RestOperation, config: ApiConfig, detail: Detail, tables: Map<string, string>): string {
  const { summary, arguments: groups, rows, columns, meta } = viewOf(operation, config, detail);
  const lines = Object.entries(groups).flatMap(([place, all]) => {
    const shown = place === 'path_params' ? all.filter((each) => !OBVIOUS.test(each)) : all;
    return shown.length > 0 ? [`${place}: ${shown.join(', ')}`] : [];
  });
  const table = columns.join(', ');
  const twin = tables.get(table);
  if (twin === undefined && table.length > operation.id.length * 2) tables.set(table, operation.id);
  if (table) lines.push(`${rows === 'one' ? 'one row' : 'rows'}: ${twin ? `as ${twin}` : table}`);
  else if (operation.access === 'read') lines.push('columns not declared: inspect first, unless seen below');
  if (meta.length > 0) lines.push(`meta: ${meta.join(', ')}`);
  const head = `${operation.id}${operation.access === 'write' ? ' (writes)' : ''}${summary && ` - ${summary}`}`;
  return [head, ...lines].join('\n  ');
}
