import type { GraphQLNamedType, GraphQLSchema } from 'graphql';
import type { GraphqlCatalog, GraphqlOperation } from '../../introspect/catalog.ts';
import { givesMany, wrappersOf } from '../../introspect/graphql/list-path.ts';
import {
  type Field,
  fieldsOf,
  isLeaf,
  isList,
  isRequired,
  namedType,
  possibleTypes,
} from '../../introspect/graphql/schema-types.ts';
import { fieldsToRows } from '../../introspect/graphql/tables.ts';
import { graphqlPaging } from '../../introspect/paging.ts';
import type { TableRead } from '../source.ts';
import type { Step } from '../step.ts';

type Path = readonly string[];

/** The step that reads a root field as a table, and selects what the SQL uses of its rows. */
export function tableStep(
  catalog: GraphqlCatalog,
  operation: GraphqlOperation,
  { values, paths, names }: TableRead,
): Step {
  const toRows = fieldsToRows(operation, catalog);
  const isOneRow = readsOnlyWrapper(toRows, paths);
  const chain = isOneRow ? toRows.slice(0, 1) : toRows;
  const [root, ...wrappers] = chain as [Field, ...Field[]];
  const given = root.args.filter(({ name }) => Object.hasOwn(values, name));
  const inParentheses = (parts: readonly string[]) => (parts.length > 0 ? `(${parts.join(', ')})` : '');
  const variables = inParentheses(given.map(({ name, type }) => `$${name}: ${type}`));
  const call = root.name + inParentheses(given.map(({ name }) => `${name}: $${name}`));

  const rowType = namedType((chain.at(-1) as Field).type);
  // An id lets the reader of pages tell a row that comes twice.
  const id = fieldsOf(rowType).some((field) => field.name === 'id' && isPlain(field)) ? [['id']] : [];
  const selection = select(rowType, [...id, ...paths], { schema: catalog.schema, names, above: [] });
  const body = wrappers.reduceRight((inner, { name }) => ` { ${name}${inner} }`, selection);
  return {
    query: `query${variables} { ${call}${body} }`,
    ...(given.length > 0 && { variables: values }),
    ...((isOneRow || !chain.some(givesMany)) && { rows: '.' }),
  };
}

/** Whether the SQL reads what stands beside the items, such as `totalCount` or Hasura's `aggregate`, and none of theirs. */
function readsOnlyWrapper([root, ...wrappers]: readonly Field[], paths: readonly Path[]): boolean {
  const has = (holder: Field | undefined, [column]: Path) =>
    holder && fieldsOf(namedType(holder.type)).some(({ name }) => name.toLowerCase() === column);
  const isBeside = (path: Path) => has(root, path) && !has(wrappers.at(-1), path);
  return wrappers.length > 0 && paths.length > 0 && paths.every(isBeside);
}

interface Selecting {
  readonly schema: GraphQLSchema;
  readonly names: TableRead['names'];
  /** The fields that were selected only for their names on the way here. Each counts once, since types form cycles. */
  readonly above: readonly string[];
}

const DEEPEST_BY_NAME = 4;

/** The selection set for these paths into a type. An empty path stands for the whole object. */
function select(type: GraphQLNamedType, paths: readonly Path[], how: Selecting): string {
  if (isLeaf(type)) return '';
  const own = fieldsOf(type).filter(needsNoArgument);
  const others = possibleTypes(type, how.schema).map((member) => ({
    member,
    fields: fieldsOf(member).filter((field) => needsNoArgument(field) && !own.some(({ name }) => name === field.name)),
  }));
  const known = [...own, ...others.flatMap(({ fields }) => fields)].map(({ name }) => name.toLowerCase());
  // For a name that is no field, all plain ones are selected, so that the error can list them.
  const isWhole = paths.some(([first]) => first === undefined || ![...known, '__typename'].includes(first));

  const print = (fields: readonly Field[], withDefaults: boolean) =>
    fields.flatMap((field) => {
      const name = field.name.toLowerCase();
      const below = paths.flatMap(([first, ...rest]) => (first === name ? [rest] : []));
      if (below.length > 0) return field.name + selectBelow(field, below, how);
      // What is done with a whole object is not followed, so any name in the SQL may be one of its fields.
      const isNamed = isWhole && how.names.has(name) && !how.above.includes(name) && how.above.length < DEEPEST_BY_NAME;
      const isDefault = withDefaults && !field.deprecationReason && (isPlain(field) || isValue(field, how));
      return isNamed || isDefault ? field.name + selectBelow(field, [[]], { ...how, above: [...how.above, name] }) : [];
    });
  const fragments = others.flatMap(({ member, fields }) => {
    const printed = print(fields, false);
    return printed.length > 0 ? `... on ${member.name} { ${printed.join(' ')} }` : [];
  });
  const printed = [...print(own, isWhole), ...fragments];
  const hasTypename = printed.length === 0 || how.names.has('__typename') || (isWhole && others.length > 0);
  return ` { ${[...printed, ...(hasTypename ? ['__typename'] : [])].join(' ')} }`;
}

/** A connection that is used whole comes with its items. */
function selectBelow(field: Field, paths: readonly Path[], how: Selecting): string {
  const items = wrappersOf(field).map(({ name }) => name.toLowerCase());
  const withItems = items.length > 0 && paths.some((path) => path.length === 0) ? [...paths, items] : paths;
  return select(namedType(field.type), withItems, how);
}

function needsNoArgument(field: Field): boolean {
  const paging = Object.values(graphqlPaging(field)).map((argument) => argument?.name);
  return field.args.every((argument) => !isRequired(argument) || paging.includes(argument.name));
}

function isPlain(field: Field): boolean {
  return isLeaf(namedType(field.type));
}

/** A part of its holder, such as an address, rather than a link to another thing. */
function isValue(field: Field, { above }: Selecting): boolean {
  const fields = fieldsOf(namedType(field.type));
  const isThing = fields.length === 0 || fields.some(({ name }) => name === 'id');
  return above.length === 0 && !isThing && !isList(field.type) && !givesMany(field) && field.name !== 'pageInfo';
}
