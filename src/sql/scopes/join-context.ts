import { argumentsOf, type SyntaxNode } from '../analyze/syntax-tree.ts';
import { call, selectOf } from '../values/build-syntax.ts';
import type { Place, Relation } from './read-scopes.ts';
import type { Resolver } from './resolver.ts';

/**
 * What a relation is joined with. A row of the relation can affect the result only together with a row from each item,
 * such that all the conditions hold. Anything that would make this untrue is left out.
 */
export interface JoinContext {
  /** Parts of FROM, from left to right. An outer join stays in one piece. */
  readonly items: readonly SyntaxNode[];
  readonly conditions: readonly Condition[];
}

interface Condition {
  readonly node: SyntaxNode;
  /** Whether it comes from the ON of an outer join. */
  readonly isOuter: boolean;
}

/** A condition that ties a relation's column to one value, or to a few. */
export interface Equality {
  readonly column: string;
  /** An expression or, for IN, a query. */
  readonly value: SyntaxNode;
  readonly isMany: boolean;
  /** The list after IN, where it is written out or is a param. */
  readonly list?: SyntaxNode;
  readonly isOuter: boolean;
}

const NOTHING: JoinContext = { items: [], conditions: [] };

/** The context in a relation's own SELECT, or of a subquery in the SELECT around it. */
export function contextAt({ block, within }: Place, resolver: Resolver): JoinContext {
  const { from_table: from, where_clause: where, sample } = block.node;
  // A sample is drawn before WHERE, so which rows it has depends on all of them.
  const filters = sample ? [] : conjuncts(where, false);
  // A ROLLUP's total has NULL for its keys, which is a value that no row of FROM has.
  if (!within && (block.node.group_sets?.length ?? 0) > 1) return NOTHING;
  if (!within) return merge([flatten(from), { items: [], conditions: filters }]);
  const holds = (side: SyntaxNode | undefined): boolean =>
    side === within || (side?.type === 'JOIN' && (holds(side.left) || holds(side.right)));

  function descend(node: SyntaxNode, above: readonly Condition[]): JoinContext {
    const { left, right } = node as Required<SyntaxNode>;
    const kept = node.sample ? [] : above;
    if (node.type !== 'JOIN') return { items: [], conditions: kept };
    if (node === within) return isInner(node) ? merge([flatten(node), { items: [], conditions: kept }]) : both(node);
    const [own, other] = holds(left) ? [left, right] : [right, left];
    const inOrder = (mine: JoinContext) => merge(own === left ? [mine, flatten(other)] : [flatten(other), mine]);
    if (isInner(node)) return inOrder(descend(own, [...kept, ...conjuncts(node.condition, false)]));

    const preserved = preservedSide(node);
    const withLeft = (mine: JoinContext) => (own === right ? merge([{ items: [left], conditions: [] }, mine]) : mine);
    if (own === preserved) return withLeft(descend(own, kept));
    if (!preserved) return withLeft(descend(own, []));
    // A row that is left out here turns into NULLs, so what is asked of this side further up says nothing about it.
    const inside = resolver.extentOf(own).relations;
    const unaffected = kept.filter((each) => !resolver.extentOf(each.node).needs.some((one) => inside.includes(one)));
    return inOrder(descend(own, [...unaffected, ...conjuncts(node.condition, true)]));
  }
  return descend(from as SyntaxNode, filters);
}

/** Whether a relation stands alone after a comma, and what it needs is all in the item before that comma. */
export function followsComma({ node, place }: Relation, needs: readonly Relation[], { extentOf }: Resolver): boolean {
  let join = place.block.node.from_table;
  while (join?.is_implicit && join.right !== node) join = join.left;
  const previous = join?.is_implicit && (join.left?.is_implicit ? join.left.right : join.left);
  return !!previous && needs.every((needed) => extentOf(previous).relations.includes(needed));
}

export function equalitiesOn(relation: Relation, resolver: Resolver): Equality[] {
  if (relation.node.column_name_alias) return [];
  return contextAt(relation.place, resolver).conditions.flatMap(({ node, isOuter }) =>
    sidesOf(node).flatMap(({ subject, ...rest }) => {
      const found = resolver.columnOf(subject);
      return found?.relation === relation ? [{ ...rest, column: found.column, isOuter }] : [];
    }),
  );
}

function sidesOf(node: SyntaxNode): (Omit<Equality, 'column' | 'isOuter'> & { subject?: SyntaxNode })[] {
  const { left, right } = node as Required<SyntaxNode>;
  const one = (subject: SyntaxNode, value: SyntaxNode) => ({ subject, value, isMany: false });
  if (node.type === 'COMPARE_EQUAL') return [one(left, right), one(right, left)];
  if (node.subquery_type === 'ANY' && node.comparison_type === 'COMPARE_EQUAL')
    return [{ subject: node.child, value: node.subquery?.node as SyntaxNode, isMany: true }];
  const among = (subject: SyntaxNode | undefined, list: SyntaxNode) => [
    { subject, list, value: selectOf([call('unnest', list)]), isMany: true },
  ];
  if (node.type === 'COMPARE_IN') {
    const [subject, first, ...others] = node.children as [SyntaxNode, SyntaxNode, ...SyntaxNode[]];
    if (others.length > 0) return among(subject, call('list_value', first, ...others));
    return first.class === 'PARAMETER' ? among(subject, first) : [one(subject, first)];
  }
  // `column IN $list` and `column IN [1, 2]` are parsed as contains(list, column).
  const [list, tested] = node.function_name === 'contains' ? argumentsOf(node) : [];
  return list?.class === 'PARAMETER' || list?.function_name === 'list_value' ? among(tested, list) : [];
}

function isInner({ join_type, ref_type = '' }: SyntaxNode): boolean {
  return join_type === 'INNER' && ['REGULAR', 'CROSS', 'NATURAL'].includes(ref_type);
}

/** The side whose rows each stay or go by themselves. In a full, ASOF or positional join there is none. */
function preservedSide({ join_type = '', ref_type = '', left, right }: SyntaxNode): SyntaxNode | undefined {
  if (!['REGULAR', 'NATURAL'].includes(ref_type)) return undefined;
  return ['LEFT', 'SEMI', 'ANTI'].includes(join_type) ? left : join_type === 'RIGHT' ? right : undefined;
}

function flatten(node: SyntaxNode | undefined): JoinContext {
  if (!node || node.type === 'EMPTY') return NOTHING;
  const isPlain = node.type === 'JOIN' && isInner(node) && !node.using_columns && node.ref_type !== 'NATURAL';
  if (!isPlain || node.sample) return { items: [node], conditions: [] };
  return merge([flatten(node.left), flatten(node.right), { items: [], conditions: conjuncts(node.condition, false) }]);
}

function both({ left, right }: SyntaxNode): JoinContext {
  return merge([flatten(left), flatten(right)]);
}

export function merge(parts: readonly JoinContext[]): JoinContext {
  return { items: parts.flatMap(({ items }) => items), conditions: parts.flatMap(({ conditions }) => conditions) };
}

function conjuncts(node: SyntaxNode | undefined, isOuter: boolean): Condition[] {
  if (node?.type === 'CONJUNCTION_AND') return (node.children ?? []).flatMap((each) => conjuncts(each, isOuter));
  return node ? [{ node, isOuter }] : [];
}
