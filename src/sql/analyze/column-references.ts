import { memoize } from '../../memoize.ts';
import type { ColumnReference, SqlFacts } from '../engine-types.ts';
import type { ColumnUsage } from './column-usage.ts';
import { argumentsOf, lowered, nodesIn, receiverOf, type SyntaxNode } from './syntax-tree.ts';

/** A name that the SQL makes itself, with the expression or the item of FROM that it stands for. */
interface OwnName {
  readonly name: string;
  readonly node: SyntaxNode;
}

/** What a query's expressions can see. */
interface Scope {
  readonly names: readonly OwnName[];
  readonly from?: SyntaxNode;
}

/** An expression that reads fields of its subject, or takes the subject apart as a whole. */
interface Access {
  readonly subject: SyntaxNode | undefined;
  readonly keys: readonly string[];
}

const partsOf = memoize((node: SyntaxNode) => new Set(nodesIn(node)));

/**
 * What a SELECT reads of its tables, without the names that it makes itself, such as `n` in `count(*) AS n ORDER BY n`.
 *
 * @example
 * // SELECT z['city'] FROM (SELECT d.address AS z FROM data d) reads address and address.city.
 */
export function columnReferences(
  tree: SyntaxNode,
  { sources, shared }: ColumnUsage,
): Pick<SqlFacts, 'columns' | 'fields' | 'takenApart'> {
  const entries = nodesIn(tree).flatMap((node) => node.cte_map?.map ?? []);
  const ctes = new Map(entries.map(({ key, value }) => [key.toLowerCase(), value]));
  const columns: ColumnReference[] = shared.map((name) => ({ path: [name] }));
  const fields = new Set(shared);
  const takenApart: string[] = [];

  function visit(node: SyntaxNode | undefined, scope: Scope, below?: readonly string[]): void {
    if (typeof node !== 'object' || node === null) return;
    const written = writtenPath(node, sources);
    if (written.length > 0) read([...written, ...(below ?? [])], node, scope, below !== undefined);
    if (node.class === 'STAR' && node.columns) takenApart.push(...wholeTablesIn(scope.from, ctes));
    for (const name of lowered(node.exclude_list)) fields.add(name);

    const isQuery = String(node.type).endsWith('_NODE');
    const from = node.from_table ?? node;
    const inFrom = isQuery ? { from, names: namesMadeIn(from, ctes) } : scope;
    const inner = isQuery ? { from, names: [...inFrom.names, ...(node.select_list ?? []).flatMap(namesOf)] } : scope;
    const access = accessAt(node);
    if (access) visit(access.subject, inner, [...access.keys, ...(below ?? [])]);
    for (const part of Object.values(node).flat()) {
      const each = node.arguments?.includes(part) ? part.expression : part;
      if (each !== access?.subject) visit(each, each === from ? inFrom : inner);
    }
  }

  function read(path: readonly string[], at: SyntaxNode, scope: Scope, isAccessed: boolean): void {
    const [first = '', ...rest] = path;
    // In `sum(total) AS total`, the inner name is still the column.
    const own = scope.names.findLast(({ name, node }) => name === first && !partsOf(node).has(at))?.node;
    const table = sources.get(first);
    if (own?.class) {
      if (rest.length > 0) visit(own, { ...scope, names: scope.names.filter(({ node }) => node !== own) }, rest);
      return;
    }
    if (own && table === undefined && scope.names.some(({ name, node }) => name === rest[0] && !node.table_name)) {
      read(rest, at, scope, isAccessed);
      return;
    }
    // A table's name may also be that of a field, as `data` often is.
    const mayBeField = !own || (!own.alias && (table !== undefined || rest.length === 0));
    if (!path.includes('_input')) for (const name of mayBeField ? path : rest) fields.add(name);

    if (!own && table === undefined) columns.push({ path });
    else if (rest.length === 0) takenApart.push(...(isAccessed ? wholeTablesIn(own, ctes) : []));
    else columns.push(table === undefined ? { path: rest, isIndirect: true } : { table, path: rest });
  }

  visit(tree, { names: [] });
  return { columns, fields, takenApart };
}

function writtenPath(node: SyntaxNode, sources: ColumnUsage['sources']): string[] {
  const [spread] = lowered(node.relation_name ? [node.relation_name] : []);
  if (spread) return sources.has(spread) ? [] : [spread];
  return lowered(node.function_name ? receiverOf(node) : node.column_names);
}

function accessAt(node: SyntaxNode): Access | undefined {
  const name = node.function_name?.toLowerCase() ?? '';
  const [subject, key] = node.children ?? argumentsOf(node);
  if (/^(STRUCT|ARRAY)_EXTRACT$/.test(String(node.type)) || name === 'struct_extract')
    return { subject, keys: key?.literal?.kind === 'STRING' ? lowered([key.literal.text ?? '']) : [] };
  // `a -> 'b' ->> 'c'` is parsed as a lambda, with all that follows the arrow as its body.
  if (node.syntax_type === 'SINGLE_ARROW')
    return { subject: node.lhs, keys: jsonKeys(nodesIn(node.expr).find(({ literal }) => literal)) };
  if (node.type_expr?.type_name?.toLowerCase() === 'json') return { subject: node.child, keys: [] };
  return /^(->>|unnest|(row_)?to_json|json_(extract\w*|each|tree|keys|value))$/.test(name)
    ? { subject, keys: jsonKeys(key) }
    : undefined;
}

/** The keys of `'a'`, `'$.a.b'` or `'/a/b'`, as far as any wildcard. */
function jsonKeys(node: SyntaxNode | undefined): string[] {
  const text = node?.literal?.kind === 'STRING' ? (node.literal.text ?? '').toLowerCase() : '';
  return (/^[$/]/.test(text) ? text.replace(/\*.*/, '').split(/[$./"]|\[\d*\]?/) : [text]).filter(Boolean);
}

/** The names that a FROM clause brings in: those of its items, and the aliases inside them and inside their CTEs. */
function namesMadeIn(from: SyntaxNode, ctes: ReadonlyMap<string, SyntaxNode>): OwnName[] {
  const nodes = new Set(partsOf(from));
  // A set's iterator also visits what is added meanwhile.
  for (const { table_name } of nodes) {
    const cte = ctes.get(table_name?.toLowerCase() ?? '');
    for (const node of cte ? partsOf(cte) : []) nodes.add(node);
  }
  return [...nodes].flatMap(namesOf).reverse();
}

/** The tables whose rows an item of FROM gives whole, by name or through `*`. */
function wholeTablesIn(node: SyntaxNode | undefined, ctes: ReadonlyMap<string, SyntaxNode>): string[] {
  if (!node || node.select_list?.every((each) => each.class !== 'STAR')) return [];
  const name = node.table_name?.toLowerCase();
  if (name !== undefined)
    return ctes.has(name) ? wholeTablesIn(ctes.get(name), new Map([...ctes].filter(([key]) => key !== name))) : [name];
  const { from_table, left, right, source, subquery, query, query_node } = node;
  return [from_table, left, right, source, subquery, query, query_node, node.node].flatMap((each) =>
    wholeTablesIn(each, ctes),
  );
}

function namesOf(node: SyntaxNode): OwnName[] {
  const names = [node.alias ?? node.table_name ?? [], node.column_name_alias ?? [], node.aliases ?? []].flat();
  return lowered(names).map((name) => ({ name, node }));
}
