import type { GraphqlCatalog } from '../catalog.ts';
import { noteOn } from '../describe/arguments.ts';
import { describeColumns } from '../describe/columns.ts';
import { type Detail, LEAN, USUAL, WHOLE } from '../describe/detail.ts';
import type { Describer, OperationView } from '../dialect.ts';
import type { SearchMatch } from '../search/entry.ts';
import { givesMany, itemType } from './list-path.ts';
import { printExcerpt, printInput, printRoute } from './print-sdl.ts';
import { addRoute, type Excerpt, ownArguments, wholeSchema } from './schema-excerpt.ts';
import { rootOf } from './schema-types.ts';
import { valueTypeOf } from './value-type.ts';

const MIN_FIELD_CHARS = 10;

export const graphqlDescriber: Describer<GraphqlCatalog> = {
  searchResult: (match, detail) => ({ view: viewOf(match, detail), searchFor: 'the name of a type or of Type.field' }),

  printMatches(catalog, matches) {
    const excerpt: Excerpt = new Map();
    for (const { match, detail } of matches) {
      for (const { hops } of match.routes) addRoute(excerpt, hops, catalog, detail);
    }
    const paths = matches.flatMap(({ match }) => match.routes.map(printRoute));
    return [...paths, ...printExcerpt(excerpt, catalog.schema, matches[0]?.detail ?? USUAL)];
  },

  printAll(catalog, operations, chars) {
    const roots = operations.map((operation) => rootOf(operation, catalog.schema));
    const excerpt = wholeSchema(roots, catalog, WHOLE, chars / MIN_FIELD_CHARS);
    return excerpt && printExcerpt(excerpt, catalog.schema, WHOLE);
  },

  placeOf: ({ root, id }) => ({ group: root, segments: [id] }),
};

function viewOf({ catalog, operation, routes }: SearchMatch<GraphqlCatalog>, detail: Detail): OperationView {
  const { schema, config } = catalog;
  const { field } = rootOf(operation, schema);
  const excerpt: Excerpt = new Map();
  for (const [at, { hops }] of routes.entries())
    addRoute(excerpt, hops, catalog, at === 0 ? detail : { ...LEAN, stems: detail.stems });
  const variables = ownArguments(field, config.operations[operation.id]?.paging).map((each) => {
    const note = noteOn(each, detail);
    return printInput(each) + (note && ` /* ${note} */`);
  });
  const row = valueTypeOf(itemType(field), 1);
  const leaves =
    row.kind === 'object'
      ? {
          ...row,
          fields: new Map(
            [...row.fields].filter(([, type]) => type.kind !== 'list' && !(type.kind === 'unknown' && type.name)),
          ),
        }
      : row;
  return {
    summary: operation.summary,
    arguments: { ...(variables.length > 0 && { variables }) },
    rows: givesMany(field) ? 'many' : 'one',
    columns: describeColumns(leaves, config, { ...LEAN, stems: detail.stems }),
    paths: routes.map(printRoute),
    types: printExcerpt(excerpt, schema, detail),
  };
}
