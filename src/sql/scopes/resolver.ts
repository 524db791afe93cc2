import { memoize } from '../../memoize.ts';
import { lowered, nodesIn, type SyntaxNode } from '../analyze/syntax-tree.ts';
import type { Block, Cte, Place, Relation, Scopes, Use } from './read-scopes.ts';

/** What a column reference may mean. A spec can leave columns out, so there may be several relations. */
export interface Meaning {
  readonly relations: readonly Relation[];
  /** The column and its fields, without the relation's name. Empty for a whole row. */
  readonly path: readonly string[];
  /** Whether it may be an alias from the select list instead. */
  readonly mayBeAlias: boolean;
}

/** What a part of the statement is made of, with the CTEs that it reads. */
export interface Extent {
  readonly nodes: readonly SyntaxNode[];
  readonly relations: readonly Relation[];
  /** The CTEs that it reads and does not define. */
  readonly ctes: readonly Cte[];
  /** The relations outside it that its columns may belong to. */
  readonly needs: readonly Relation[];
  readonly mayUseAlias: boolean;
}

/** How sure it is that a table has a column: an `argument` can stand as one. */
export type Knowledge = (table: Relation, column: string) => 'declared' | 'argument' | undefined;

/** Tells which relation each column belongs to, as far as that can be known before any row has arrived. */
export class Resolver {
  constructor(
    readonly scopes: Scopes,
    private readonly knows: Knowledge,
  ) {}

  readonly meaningOf = memoize((use: Use): Meaning => {
    const { path, place } = use;
    const [first, second] = path;
    if (first === undefined) return { relations: visibleAt(place), path, mayBeAlias: false };
    const passed: Relation[] = [];
    let mayBeAlias = false;
    for (let level: Place | undefined = place; level; level = level.block.outer) {
      const visible = visibleAt(level);
      const named = visible.filter(({ name }) => name === first);
      const holders = this.#holders(visible, first, level.block);
      const isQualifier = named.length > 0 && (second !== undefined || use.isStar);
      if (isQualifier && (holders.length === 0 || named.every((each) => this.#has(each, second ?? ''))))
        return { relations: named, path: path.slice(1), mayBeAlias: false };
      if (holders.length > 0) return { relations: [...passed, ...new Set([...holders, ...named])], path, mayBeAlias };
      if (named.length > 0) return { relations: [...passed, ...visible], path: [], mayBeAlias };
      passed.push(...visible);
      mayBeAlias ||= !!level.block.node.select_list?.some(({ alias }) => alias?.toLowerCase() === first);
    }
    return { relations: passed, path, mayBeAlias };
  });

  readonly extentOf = memoize((root: SyntaxNode): Extent => {
    const nodes = new Set(nodesIn(root));
    const ctes = new Set<Cte>();
    // A set's iterator also visits what is added meanwhile.
    for (const node of nodes) {
      const { cte } = this.scopes.relations.get(node) ?? {};
      if (!cte || nodes.has(cte.value)) continue;
      ctes.add(cte);
      for (const inner of nodesIn(cte.value)) nodes.add(inner);
    }
    const all = [...nodes];
    const uses = all.flatMap((node) => this.scopes.uses.get(node) ?? []);
    const outside = (use: Use) => this.meaningOf(use).relations.filter(({ node }) => !nodes.has(node));
    return {
      nodes: all,
      relations: all.flatMap((node) => this.scopes.relations.get(node) ?? []),
      ctes: [...ctes],
      needs: [...new Set(uses.flatMap(outside))],
      mayUseAlias: uses.some((use) => this.meaningOf(use).mayBeAlias && outside(use).length > 0),
    };
  });

  /** The relation and the column that an expression is, if it is certainly one plain column. */
  columnOf(node: SyntaxNode | undefined): { relation: Relation; column: string } | undefined {
    const use = node?.column_names && this.scopes.uses.get(node);
    if (!use) return undefined;
    const { relations, path, mayBeAlias } = this.meaningOf(use);
    const [[relation], [column]] = [relations, path];
    const isPlain = relations.length === 1 && path.length === 1 && !mayBeAlias;
    return isPlain && relation && column !== undefined ? { relation, column } : undefined;
  }

  /** The paths that the statement may read in a relation's rows. An empty one stands for the whole row. */
  pathsInto(relation: Relation): (readonly string[])[] {
    const named = [...this.scopes.uses.values()].flatMap((use) => {
      const { relations, path, mayBeAlias } = this.meaningOf(use);
      return relations.includes(relation) && !mayBeAlias && path[0] !== 'rowid' ? [path] : [];
    });
    const joins = joinsIn(relation.place.block.node.from_table);
    const isWhole = relation.node.column_name_alias || joins.some(({ ref_type }) => ref_type === 'NATURAL');
    const shared = joins.flatMap(({ using_columns }) => lowered(using_columns).map((name) => [name]));
    return [...named, ...shared, ...(isWhole ? [[]] : [])];
  }

  /** A column that a join shares may take its value from either side. */
  #holders(visible: readonly Relation[], column: string, { node }: Block): readonly Relation[] {
    const known = (how: string) => visible.filter((relation) => this.#has(relation, column) === how);
    const holders = known('declared').length > 0 ? known('declared') : known('argument');
    const isShared = (join: SyntaxNode) => join.ref_type === 'NATURAL' || lowered(join.using_columns).includes(column);
    return holders.length > 0 && joinsIn(node.from_table).some(isShared) ? visible : holders;
  }

  #has(relation: Relation, column: string): ReturnType<Knowledge> {
    const { node, cte } = relation;
    const aliases = node.column_name_alias ?? cte?.value.aliases;
    const query = node.subquery?.node ?? cte?.value.query_node;
    if (!aliases && !query) return this.knows(relation, column);
    const isNamed = aliases ? lowered(aliases).includes(column) : this.#gives(query as SyntaxNode, column);
    return isNamed ? 'declared' : undefined;
  }

  #gives(query: SyntaxNode, column: string): boolean {
    return !!query.select_list?.some((item) => {
      if (item.class !== 'STAR') return (item.alias ?? item.column_names?.at(-1))?.toLowerCase() === column;
      const use = this.scopes.uses.get(item);
      const isPlain = !item.columns && !item.exclude_list && !item.qualified_exclude_list && !item.rename_list;
      const meaning = use && isPlain ? this.meaningOf(use) : undefined;
      return meaning?.path.length === 0 && meaning.relations.some((each) => this.#has(each, column) === 'declared');
    });
  }
}

function visibleAt({ block, visible }: Place): Relation[] {
  return block.relations.slice(0, visible);
}

function joinsIn(from: SyntaxNode | undefined): SyntaxNode[] {
  return from?.type === 'JOIN' ? [from, ...joinsIn(from.left), ...joinsIn(from.right)] : [];
}
