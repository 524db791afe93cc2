import type { GraphqlCatalog } from '../catalog.ts';
import { brief } from '../describe/shorten-text.ts';
import { ABOUT_CHARS, type SearchEntry, TEXT_ARGUMENT } from '../search/entry.ts';
import { isIdentifier, nounOf } from '../search/nouns.ts';
import { termsOf } from '../search/words.ts';
import { givesMany, itemType, wrappersOf } from './list-path.ts';
import { extend, type FieldRoute, type Hop, routesByType } from './routes.ts';
import { fieldsOf, isLeaf, isRequired, namedType, rootOf } from './schema-types.ts';

/** An entry for each root field, and for each field below one that leads to another object. */
export function graphqlEntries(catalog: GraphqlCatalog): SearchEntry[] {
  const roots = catalog.operations.flatMap((operation) => {
    const hop = rootOf(operation, catalog.schema);
    return operation.access === 'blocked' ? [] : entryOf(hop, [{ operation, hops: [hop], cost: 0 }], catalog);
  });
  const nested = [...routesByType(catalog)].flatMap(([owner, routes]) =>
    fieldsOf(owner)
      .filter((field) => !isLeaf(itemType(field)))
      .map((field) => {
        const hop = { owner, field };
        const extended = routes.map((route) => extend(route, hop));
        return entryOf(hop, extended, catalog);
      }),
  );
  return [...roots, ...nested];
}

function entryOf({ owner, field }: Hop, routes: readonly FieldRoute[], catalog: GraphqlCatalog): SearchEntry {
  const { operation, hops, cost } = routes[0] as FieldRoute;
  const isRoot = hops.length === 1;
  const reads = operation.access === 'read';
  const target = itemType(field);
  const inputs = [...field.args, ...(reads ? [] : field.args.flatMap(({ type }) => fieldsOf(namedType(type))))];
  const ids = isRoot ? inputs.filter((input) => isRequired(input) && isIdentifier(input.name)) : [];
  const noun = nounOf(target.name);
  const leaves = reads ? fieldsOf(target).filter(({ type }) => isLeaf(namedType(type))) : [];
  return {
    catalog,
    operation,
    routes,
    names: [isRoot ? field.name : `${owner.name}.${field.name}`, ...(reads ? [target.name] : [])],
    text: {
      title: isRoot ? `${field.name} ${reads ? target.name : ''}` : `${owner.name} ${field.name}`,
      about: `${brief(field.description ?? '', ABOUT_CHARS)} ${target.name}`,
      inputs: inputs.map(({ name }) => name).join(' '),
      outputs: leaves.map(({ name }) => name).join(' '),
    },
    subject: termsOf(isRoot ? field.name : `${owner.name} ${field.name}`),
    isList: reads && givesMany(field),
    isPaged: wrappersOf(field).length > 0,
    kinds: noun ? [noun] : [],
    takesPair: hops[0]?.field.args.filter(isRequired).length === 2,
    weight: (field.deprecationReason ? 0.6 : 1) / (1 + 0.12 * cost),
    needs: [...new Set(ids.flatMap(({ name }) => nounOf(name) ?? nounOf(field.name) ?? []))],
    yields: new Map(isRoot && reads && noun ? [[noun, 1]] : []),
    findsByText: isRoot && reads && inputs.some(({ name }) => TEXT_ARGUMENT.test(name)),
  };
}
