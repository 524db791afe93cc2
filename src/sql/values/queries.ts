import { lowered, nodesIn, type SyntaxNode } from '../analyze/syntax-tree.ts';
import { hasTwoOrders, leadingKey } from './among-words.ts';
import { call, columnRef, constant } from './build-syntax.ts';
import { keyOf } from './calls.ts';
import { alignColumns } from './comparisons.ts';
import { cannotTrace, replace, sortKey, useAsKey } from './conversions.ts';
import { visit, visitInside } from './expressions.ts';
import type { Scope } from './flow.ts';
import {
  ANY_COLUMNS,
  derivedFrom,
  either,
  type FlowColumn,
  needsCare,
  type Operand,
  type Pass,
  UNTRACED,
} from './flow.ts';
import { renamed, visitFrom } from './from-clause.ts';
import { AGGREGATES } from './function-kinds.ts';
import { resolve, visibleColumns } from './scope.ts';

/** Rewrites a query in place, and gives its columns. */
export function visitQuery(pass: Pass, query: SyntaxNode, outer: Scope | undefined): FlowColumn[] {
  const ctes = new Map(outer?.ctes);
  const scope: Scope = { sources: [], aliases: [], ctes, outer };
  for (const { key, value } of query.cte_map?.map ?? []) {
    ctes.set(key.toLowerCase(), renamed(visitQuery(pass, value.query_node as SyntaxNode, scope), value.aliases));
  }
  if (query.type === 'SELECT_NODE') return visitSelect(pass, query, scope);

  const branches: FlowColumn[][] = [];
  for (const branch of query.children ?? ([query.left, query.right] as SyntaxNode[])) {
    branches.push(visitQuery(pass, branch, scope));
    if (query.cte_name) ctes.set(query.cte_name.toLowerCase(), renamed(branches[0] ?? [], query.aliases));
  }
  const columns = combine(pass, branches, query.setop_type === 'UNION_BY_NAME');
  visitModifiers(pass, query, columns, { ...scope, sources: [{ name: '', columns }] });
  return columns;
}

function visitSelect(pass: Pass, query: SyntaxNode, base: Scope): FlowColumn[] {
  const aliases: FlowColumn[] = [];
  const scope = { ...base, aliases, sources: visitFrom(pass, query.from_table ?? {}, base) };
  const columns = (query.select_list ?? []).flatMap((item) => {
    const made = item.class === 'STAR' ? expandStar(pass, item, scope) : visitItem(pass, item, scope);
    if (item.alias) aliases.push(...made);
    return made;
  });
  visitInside(pass, [query.where_clause, query.qualify], scope);

  const groups = query.group_expressions ?? [];
  const keys = groups.map((key) => columns[positionOf(key) ?? -1] ?? visit(pass, key, scope));
  const groupsAll = query.aggregate_handling === 'FORCE_AGGREGATES';
  const isDistinct = query.modifiers?.some(({ type }) => type === 'DISTINCT_MODIFIER');
  for (const { type } of groupsAll || isDistinct ? [...keys, ...columns] : keys) alignColumns(pass, [type]);
  const grouped = groups.flatMap(({ column_names }) => lowered(column_names).slice(-1));
  visitInside(pass, query.having, { ...scope, preferred: aliases.filter(({ name }) => !grouped.includes(name)) });
  visitModifiers(pass, query, columns, scope);
  return columns;
}

function visitItem(pass: Pass, node: SyntaxNode, scope: Scope): FlowColumn[] {
  const name = (node.alias ?? node.column_names?.at(-1) ?? '').toLowerCase();
  const [before, written] = [pass.changes, name ? '' : JSON.stringify(node)];
  const hasColumns = nodesIn(node).some((part) => part.class === 'STAR' && part.columns);
  const isUnnest = node.function_name?.toLowerCase() === 'unnest';
  const { type } = visit(pass, node, scope);
  if (pass.changes > before && hasColumns && !name) throw cannotTrace('COLUMNS(...)');
  if (pass.changes > before && !name) pass.unnamed.set(node, written);
  if (hasColumns) return [{ name: ANY_COLUMNS, type }];
  if (type?.spreads) return type.spreads;
  const maySpread = isUnnest && (type === UNTRACED || !type) && !name;
  return [maySpread ? { name: ANY_COLUMNS, type } : { name, type, node }];
}

function expandStar(pass: Pass, star: SyntaxNode, scope: Scope): FlowColumn[] {
  const owner = star.relation_name?.toLowerCase();
  const source = scope.sources.find(({ name }) => name === owner);
  const struct = owner && !source ? resolve([owner], scope)?.type : undefined;
  const fields = struct?.kind === 'struct' ? struct.fields : [{ name: ANY_COLUMNS, type: derivedFrom([struct]) }];
  const all = owner
    ? (source?.columns ??
      fields.map(({ name, type }) => ({ name: name.toLowerCase(), type, node: columnRef(owner, name) })))
    : visibleColumns(scope.sources);
  const replaced = new Map(star.replace_list?.map(({ key, value }) => [key.toLowerCase(), visit(pass, value, scope)]));
  const names = new Map(star.rename_list?.map(({ key, value }) => [key.column.toLowerCase(), value.toLowerCase()]));
  const columns = all
    .filter(({ name }) => !lowered(star.exclude_list).includes(name))
    .map((column) => ({ ...column, ...replaced.get(column.name), name: names.get(column.name) ?? column.name }));
  // A pattern picks some of the columns, which keep their names but not their positions.
  const isPicked = star.expr !== undefined || star.qualified_exclude_list !== undefined;
  return isPicked ? [{ name: ANY_COLUMNS, type: derivedFrom(columns.map(({ type }) => type)) }, ...columns] : columns;
}

/** The columns of a UNION or its kin. */
function combine(pass: Pass, branches: readonly FlowColumn[][], byName: boolean): FlowColumn[] {
  const all = branches.flat();
  if (all.some(({ name }) => name === ANY_COLUMNS))
    return [{ name: ANY_COLUMNS, type: derivedFrom(all.map(({ type }) => type)) }];
  const names = byName ? [...new Set(all.map(({ name }) => name))] : (branches[0] ?? []).map(({ name }) => name);
  return names.map((name, at) => {
    const types = (byName ? all.filter((each) => each.name === name) : branches.map((branch) => branch[at])).map(
      (each) => each?.type,
    );
    alignColumns(pass, types);
    return { name, type: either(types), node: name ? columnRef(name) : undefined };
  });
}

function visitModifiers(pass: Pass, query: SyntaxNode, columns: readonly FlowColumn[], scope: Scope): void {
  for (const modifier of query.modifiers ?? []) {
    const [first] = modifier.orders ?? [];
    if (!first) visitInside(pass, modifier, scope);
    const mayChange = columns.some(({ type }) => needsCare(type) || hasTwoOrders(type));
    if (first?.expression.class === 'STAR' && !first.expression.expr && mayChange) {
      const orders = columns.map((_, at) => ({ ...first, expression: constant('INTEGER', `${at + 1}`) }));
      Object.assign(modifier, { orders });
    }
    const ties: SyntaxNode[] = [];
    const orders = modifier.orders?.flatMap((order) => {
      const before = pass.changes;
      const key = orderBy(pass, order.expression, columns, scope);
      if (pass.changes > before) replace(pass, order.expression, (old) => allowedInOrder(query, old));
      if (!key) return order;
      const [node, earlier] = [allowedInOrder(query, key.node), [...ties]];
      const fits = fitsInWindow(key.node, columns);
      // Under GROUP BY ALL, a call that is not known may be an aggregate, which `any_value` cannot hold.
      if (fits && (node === key.node || key.node.class === 'COLUMN_REF')) ties.push(node);
      if (!hasTwoOrders(key.type)) return order;
      return [{ ...order, expression: leadingKey(pass, { ...key, node }, fits ? earlier : undefined) }, order];
    });
    if (orders) Object.assign(modifier, { orders });
  }
}

/** GROUP BY ALL lets ORDER BY use only what is selected, and aggregates. */
function allowedInOrder(query: SyntaxNode, key: SyntaxNode): SyntaxNode {
  if (query.aggregate_handling !== 'FORCE_AGGREGATES') return key;
  const isAggregate = nodesIn(key).some(({ function_name = '' }) => AGGREGATES.test(function_name));
  return isAggregate ? key : call('any_value', key);
}

/** A window cannot hold another, `unnest` or `*`, even through an alias. */
function fitsInWindow(key: SyntaxNode, columns: readonly FlowColumn[]): boolean {
  const isBarred = (node: SyntaxNode) =>
    /^(WINDOW|STAR)$/.test(node.class ?? '') || /^un(nest|list)$/i.test(node.function_name ?? '');
  const barred = columns.filter(({ node }) => node && nodesIn(node).some(isBarred)).map(({ name }) => name);
  return !nodesIn(key).some((node) => isBarred(node) || barred.includes(lowered(node.column_names)[0] ?? ANY_COLUMNS));
}

/**
 * A position or a bare name in ORDER BY means a column of the result, so its key is made from that column's expression.
 * Gives that expression, where there is one.
 */
function orderBy(pass: Pass, node: SyntaxNode, columns: readonly FlowColumn[], scope: Scope): Operand | undefined {
  const position = positionOf(node);
  const path = lowered(node.column_names);
  const unknownFrom = columns.findIndex(({ name }) => name === ANY_COLUMNS);
  if (position !== undefined && unknownFrom >= 0 && position >= unknownFrom) {
    if (columns.slice(unknownFrom).some(({ type }) => needsCare(type))) throw cannotTrace('ORDER BY a position');
    return undefined;
  }
  const column =
    position === undefined ? columns.findLast(({ name }) => path.length === 1 && name === path[0]) : columns[position];
  if (!column) {
    const unknown = derivedFrom(columns.filter(({ name }) => name === ANY_COLUMNS || !name).map(({ type }) => type));
    const isUnknown = unknown && path.length === 1 && path[0] !== 'rowid' && !resolve(path, scope);
    const key = isUnknown ? { node, type: unknown } : visit(pass, node, scope);
    const written = { ...key, node: { ...node } };
    useAsKey(pass, key);
    return written;
  }
  const value = { ...column.node, alias: undefined };
  const key = sortKey(pass, value, column.type);
  if (key !== value && !column.node) throw cannotTrace('ORDER BY a column with no name');
  if (key !== value) replace(pass, node, () => key);
  return column.node && { node: value, type: column.type };
}

function positionOf(node: SyntaxNode): number | undefined {
  const key = node.class === 'POSITIONAL_REFERENCE' ? node.index : keyOf(node);
  return typeof key === 'number' ? key - 1 : undefined;
}
