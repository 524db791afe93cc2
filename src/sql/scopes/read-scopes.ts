import { aliasOf, isClock, isLambda, lowered, nodesIn, receiverOf, type SyntaxNode } from '../analyze/syntax-tree.ts';

/** One SELECT, without the queries inside it. */
export interface Block {
  readonly node: SyntaxNode;
  /** What its FROM brings in, from left to right. */
  readonly relations: Relation[];
  /** Where it stands in the SELECT around it. */
  readonly outer: Place | undefined;
}

/** A table, a table function or a subquery in FROM. */
export interface Relation {
  readonly node: SyntaxNode;
  /** Its alias or else its name, in lower case. */
  readonly name: string;
  readonly place: Place;
  /** The CTE that it names. */
  readonly cte?: Cte;
}

/** Where an expression stands, which decides the relations that it can see. */
export interface Place {
  readonly block: Block;
  /** How many of the block's relations it sees. */
  readonly visible: number;
  /** The relation or the join that holds it. Absent after FROM. */
  readonly within?: SyntaxNode;
}

export interface Cte {
  readonly key: string;
  readonly value: SyntaxNode;
}

/** A column reference or a star. An empty path is `*`. */
export interface Use {
  readonly path: readonly string[];
  readonly isStar: boolean;
  readonly place: Place;
}

/** Who can see whom in a statement. The maps are in the order of the text, with CTEs before their readers. */
export interface Scopes {
  readonly blocks: ReadonlyMap<SyntaxNode, Block>;
  readonly relations: ReadonlyMap<SyntaxNode, Relation>;
  readonly uses: ReadonlyMap<SyntaxNode, Use>;
  readonly ctes: readonly Cte[];
}

interface Surroundings {
  readonly place: Place | undefined;
  readonly ctes: readonly Cte[];
  /** The parameters of the lambdas around an expression. */
  readonly locals: readonly string[];
}

export function readScopes(tree: SyntaxNode): Scopes {
  const blocks = new Map<SyntaxNode, Block>();
  const relations = new Map<SyntaxNode, Relation>();
  const uses = new Map<SyntaxNode, Use>();
  const allCtes: Cte[] = [];

  function visit(value: unknown, around: Surroundings): void {
    if (typeof value !== 'object' || value === null) return;
    const node = value as SyntaxNode;
    if (typeof node.type === 'string' && node.type.endsWith('_NODE')) {
      visitQuery(node, around);
      return;
    }
    const path = pathOf(node);
    const isColumn = path && !around.locals.includes(path[0] ?? '') && !isClock(path.join('.'));
    if (isColumn && around.place) uses.set(node, { path, isStar: isStar(node), place: around.place });
    const locals = isLambda(node) ? nodesIn(node.lhs).flatMap(({ column_names }) => lowered(column_names)) : [];
    const inside = isLambda(node) ? { ...around, locals: [...around.locals, ...locals] } : around;
    for (const inner of Object.values(node)) visit(inner, inside);
  }

  function visitQuery(node: SyntaxNode, outer: Surroundings): void {
    const { cte_map, from_table, modifiers, ...clauses } = node;
    let around = outer;
    for (const cte of cte_map?.map ?? []) {
      const withOwn = { ...around, ctes: [...around.ctes, cte] };
      visit(cte.value, cte.value.query_node?.type === 'RECURSIVE_CTE_NODE' ? withOwn : around);
      allCtes.push(cte);
      around = withOwn;
    }
    const place = from_table ? visitBlock(node, from_table, around) : around.place;
    for (const clause of Object.values(clauses)) visit(clause, { ...around, place });
    // The ORDER BY of a UNION sees only the result's columns.
    visit(modifiers, { ...around, place: from_table && place });
  }

  /** Gives the place of the clauses after FROM. */
  function visitBlock(node: SyntaxNode, from: SyntaxNode, around: Surroundings): Place {
    const block: Block = { node, relations: [], outer: around.place };
    blocks.set(node, block);
    visitFrom(from, block, around);
    return { block, visible: block.relations.length };
  }

  function visitFrom(node: SyntaxNode, block: Block, around: Surroundings): void {
    if (node.type === 'EMPTY') return;
    const here = () => ({ block, visible: block.relations.length, within: node });
    if (node.type === 'JOIN') {
      const { left, right, ...conditions } = node;
      for (const side of [left, right]) visitFrom(side as SyntaxNode, block, around);
      visit(Object.values(conditions), { ...around, place: here() });
      return;
    }
    const place = here();
    const { source, ...parts } = node;
    const inside = { ...around, place };
    // A pivot reads every column of its source.
    const pivoted = source && visitBlock({ from_table: source }, source, inside);
    if (pivoted) uses.set(node, { path: [], isStar: true, place: pivoted });
    const called = node.function?.arguments;
    visit(node.function ? called : Object.values(parts), { ...inside, place: pivoted ?? place });

    const own = (node.table_name ?? node.function?.function_name ?? '').toLowerCase();
    const isBare = node.type === 'BASE_TABLE' && node.qualified_name?.path?.length === 1;
    const cte = isBare ? around.ctes.findLast(({ key }) => key.toLowerCase() === own) : undefined;
    const relation = { node, name: aliasOf(node).toLowerCase(), place, cte };
    block.relations.push(relation);
    relations.set(node, relation);
  }

  visit(tree, { place: undefined, ctes: [], locals: [] });
  return { blocks, relations, uses, ctes: allCtes };
}

function isStar(node: SyntaxNode): boolean {
  return node.class === 'STAR' || node.class === 'POSITIONAL_REFERENCE';
}

function pathOf(node: SyntaxNode): string[] | undefined {
  if (isStar(node)) return lowered(node.relation_name ? [node.relation_name] : []);
  if (node.column_names) return lowered(node.column_names);
  const receiver = node.function_name ? lowered(receiverOf(node)) : [];
  return receiver.length > 0 && receiver.join() !== 'main' ? receiver : undefined;
}
