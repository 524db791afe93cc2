import type { GraphQLArgument, GraphQLNamedType } from 'graphql';
import type { OperationOverride } from '../../config/types.ts';
import { isTotal } from '../../paging/vocabulary.ts';
import type { GraphqlCatalog } from '../catalog.ts';
import { isPagingArgument } from '../describe/arguments.ts';
import { type Detail, mostUseful } from '../describe/detail.ts';
import { graphqlPaging } from '../paging.ts';
import { termsOf } from '../search/words.ts';
import { itemType, wrappersOf } from './list-path.ts';
import type { Hop } from './routes.ts';
import { type Field, fieldsOf, isInput, isLeaf, isRequired, namedType, possibleTypes } from './schema-types.ts';

/** The most related types that are shown beside the one that matched, and the most fields of each. */
const MAX_NEIGHBOURS = 8;

type Override = OperationOverride['paging'];

/** The part of a schema that is shown: types, each with some of its fields, each with some of its arguments. */
export type Excerpt = Map<GraphQLNamedType, Map<Field, readonly GraphQLArgument[]>>;

/** Adds the fields along a route, and enough of the types at its end to select from them. */
export function addRoute(excerpt: Excerpt, hops: readonly Hop[], catalog: GraphqlCatalog, detail: Detail): void {
  const { schema, config } = catalog;
  const override = config.operations[hops[0]?.field.name ?? '']?.paging;
  const widthAt = (depth: number) => Math.min(detail.widths[depth] ?? 0, depth === 0 ? Infinity : MAX_NEIGHBOURS);

  function addType(type: GraphQLNamedType, depth: number): void {
    if ('getValues' in type) shownOf(excerpt, type);
    const width = isInput(type) ? 3 * (detail.widths[depth] ?? 0) : widthAt(depth);
    if (isLeaf(type) || width === 0 || type === schema.getQueryType()) return;
    if (depth > 0 && (excerpt.get(type)?.size ?? 0) >= Math.min(width, fieldsOf(type).length || 1)) return;

    const shown = shownOf(excerpt, type);
    // In a question about orders, "order" does not single out any of an order's fields.
    const own = termsOf(type.name);
    const within = { ...detail, stems: new Set([...(detail.stems ?? [])].filter((stem) => !own.includes(stem))) };
    const worth = (field: Field) => (isInput(type) && isRequired(field) ? 100 : isLeaf(itemType(field)) ? 0.5 : 0);
    const fields = mostUseful(withoutDeprecated(fieldsOf(type)), width, within, worth);
    for (const field of fields) if (!shown.has(field)) shown.set(field, ownArguments(field).filter(isRequired));
    if (depth > 0 && !isInput(type)) return;

    const targets = fields.map((field) => ({ name: field.name, type: itemType(field) }));
    const objects = [
      ...targets.filter((target) => !isLeaf(target.type)),
      ...possibleTypes(type, schema).map((member) => ({ name: member.name, type: member })),
    ];
    const followed = mostUseful(objects, widthAt(depth + 1), within);
    for (const target of [...targets.filter((each) => isLeaf(each.type)), ...followed]) addType(target.type, depth + 1);
  }

  for (const hop of hops) for (const { type } of addField(excerpt, hop, detail, override)) addType(namedType(type), 1);
  addType(itemType((hops.at(-1) as Hop).field), 0);
}

/** Everything that the root fields lead to; undefined when that is more than `maxFields`. */
export function wholeSchema(
  roots: readonly Hop[],
  { schema, config }: GraphqlCatalog,
  detail: Detail,
  maxFields: number,
): Excerpt | undefined {
  const excerpt: Excerpt = new Map();
  const types = new Set<GraphQLNamedType>();
  const add = (hop: Hop, override?: Override) => {
    for (const { type } of addField(excerpt, hop, detail, override)) types.add(namedType(type));
    types.add(itemType(hop.field));
  };
  for (const root of roots) add(root, config.operations[root.field.name]?.paging);
  let count = roots.length;
  for (const owner of types) {
    if (owner === schema.getQueryType() || (isLeaf(owner) && !('getValues' in owner))) continue;
    shownOf(excerpt, owner);
    for (const field of withoutDeprecated(fieldsOf(owner))) add({ owner, field });
    for (const member of possibleTypes(owner, schema)) types.add(member);
    count += fieldsOf(owner).length;
    if (count > maxFields) return undefined;
  }
  return excerpt;
}

/** Adds a field, and its connection type if it has one. Returns the arguments that are shown. */
function addField(
  excerpt: Excerpt,
  { owner, field }: Hop,
  detail: Detail,
  override: Override,
): readonly GraphQLArgument[] {
  const args = mostUseful(ownArguments(field, override), detail.arguments, detail, (each) =>
    isRequired(each) ? 100 : each.defaultValue === undefined ? 0 : 3,
  );
  shownOf(excerpt, owner).set(field, args);

  const page = namedType(field.type);
  const [list, node] = wrappersOf(field);
  if (!list) return args;
  const show = (type: GraphQLNamedType, fields: readonly Field[]) => {
    for (const each of fields) shownOf(excerpt, type).set(each, []);
  };
  show(page, [list, ...fieldsOf(page).filter(({ name }) => isTotal(name) || /[a-z]Count$/.test(name))]);
  const edges = fieldsOf(page).find(({ name }) => name === 'edges');
  const onEdge = edges ? fieldsOf(namedType(edges.type)).filter(({ name }) => name !== 'cursor') : [];
  // Beside `nodes`, edges matter only when they carry something of their own, such as when a member joined.
  if (edges && (node || onEdge.length > 1)) {
    show(page, [edges]);
    show(namedType(edges.type), onEdge);
  }
  return args;
}

/** The arguments that a plan may set, which leaves out those for paging. */
export function ownArguments(field: Field, override?: Override): readonly GraphQLArgument[] {
  if (field.args.length === 0) return field.args;
  const paging = graphqlPaging(field, override);
  return withoutDeprecated(field.args).filter(({ name }) => !isPagingArgument(name, paging));
}

function withoutDeprecated<T extends { readonly deprecationReason?: string | null }>(items: readonly T[]): T[] {
  return items.filter(({ deprecationReason }) => deprecationReason == null);
}

function shownOf(excerpt: Excerpt, type: GraphQLNamedType): Map<Field, readonly GraphQLArgument[]> {
  const fields = excerpt.get(type) ?? new Map();
  excerpt.set(type, fields);
  return fields;
}
