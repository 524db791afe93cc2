import { sqlName } from '../../rows/sql-text.ts';
import { applyEdits } from '../analyze/rewrite.ts';
import { aliasOf, argumentsOf, nodesIn, type SyntaxNode } from '../analyze/syntax-tree.ts';
import { selectOf } from '../values/build-syntax.ts';
import type { Relation } from './read-scopes.ts';
import type { Resolver } from './resolver.ts';

export interface Replacement {
  /** A table's name, or a query in parentheses. */
  readonly source: string;
  /** The same rows as a join in the place of the comma before it, which DuckDB plans much faster than a lateral subquery. */
  readonly join?: { readonly step: string; readonly on: string };
}

/** Writes a statement, or a part of it, with other SQL in the place of some of its tables. */
export class Renderer {
  readonly #sources = new Map<SyntaxNode, Replacement>();
  /** Stands for a source while DuckDB prints a tree. The statement itself does not hold it. */
  readonly #marker: string;

  constructor(
    private readonly sql: string,
    private readonly resolver: Resolver,
    private readonly print: (query: SyntaxNode) => Promise<string>,
  ) {
    let marker = 'source_';
    while (sql.toLowerCase().includes(marker)) marker += 'x';
    this.#marker = marker;
  }

  replace({ node }: Relation, replacement: Replacement): void {
    this.#sources.set(node, replacement);
  }

  /** The whole statement. It keeps its layout, unless the parser does not say where each change goes. */
  async statement(tree: SyntaxNode): Promise<string> {
    const replaced = [...this.#sources];
    const isLost = ([node]: [SyntaxNode, Replacement]) => !node.query_location_length || node.sample;
    const hasSchemaPrefix = [...this.resolver.scopes.uses.keys()].some((node) => this.#withoutSchema(node));
    if (replaced.some(isLost) || hasSchemaPrefix) return this.#printed(tree.node as SyntaxNode);
    const edits = replaced.map(([node, { source, join }]) => {
      const { query_location: start = 0, query_location_length: length = 0, column_name_alias: columns } = node;
      const renamed = columns ? `(${columns.map(sqlName).join(', ')})` : '';
      const alias = `AS ${sqlName(aliasOf(node))}${renamed}`;
      const before = Buffer.from(this.sql).toString('utf8', 0, start).trimEnd();
      const isAfterComma = before.endsWith(',') && !before.slice(before.lastIndexOf('\n') + 1).includes('--');
      if (!join || !isAfterComma) return { start, end: start + length, text: `${source} ${alias}` };
      const text = ` JOIN ${join.step} ${alias} ON ${join.on}`;
      return { start: Buffer.byteLength(before) - 1, end: start + length, text };
    });
    return applyEdits(this.sql, edits);
  }

  /** A query that was put together from parts of the statement. Its columns are qualified, since they now meet other tables. */
  query(query: SyntaxNode): Promise<string> {
    return this.#printed(query, new Set(nodesIn(query)));
  }

  async expression(node: SyntaxNode): Promise<string> {
    const aliased = { class: 'ALIASED', child: node };
    return (await this.#printed(selectOf([aliased]))).slice('SELECT '.length);
  }

  /** With `unmoved`, the columns of every other SELECT are qualified. */
  async #printed(query: SyntaxNode, unmoved?: ReadonlySet<SyntaxNode>): Promise<string> {
    const sources: string[] = [];
    const respell = (key: string, value: unknown): unknown => {
      if (key.startsWith('query_location')) return undefined;
      if (typeof value !== 'object' || value === null) return value;
      const node = value as SyntaxNode;
      // A part keeps its identity, by which its tables are found, so its new alias comes in a node around it.
      if (node.class === 'ALIASED') return { ...(respell('', node.child) as object), alias: node.alias };
      const source = this.#sources.get(node)?.source;
      if (source !== undefined) {
        const { sample, column_name_alias } = node;
        const table_name = `${this.#marker}${sources.push(source) - 1}`;
        const qualified_name = { path: [table_name] };
        return { type: 'BASE_TABLE', table_name, qualified_name, alias: aliasOf(node), sample, column_name_alias };
      }
      // `x IN $list` would be printed as contains($list, x), which compares less freely.
      const [list, member] = node.function_name === 'contains' ? argumentsOf(node) : [];
      if (list?.class === 'PARAMETER' && list.query_location === node.query_location)
        return { class: 'OPERATOR', type: 'COMPARE_IN', alias: node.alias, children: [member, list] };
      const column_names = this.#withoutSchema(node) ?? (unmoved && this.#qualified(node, unmoved));
      return column_names ? { ...node, column_names } : node;
    };
    const text = await this.print(JSON.parse(JSON.stringify(query, respell)));
    return text.replace(new RegExp(String.raw`\b${this.#marker}(\d+)\b`, 'g'), (_, at) => sources[Number(at)] ?? '');
  }

  /** `library.books.title` becomes `books.title`, since the table that stands for `library.books` has no schema. */
  #withoutSchema(node: SyntaxNode): readonly string[] | undefined {
    const [schema, table, column] = node.column_names ?? [];
    const isNamed = ({ alias, qualified_name }: SyntaxNode) =>
      !alias && qualified_name?.path?.join('.').toLowerCase() === `${schema}.${table}`.toLowerCase();
    return column && [...this.#sources.keys()].some(isNamed) ? node.column_names?.slice(1) : undefined;
  }

  #qualified(node: SyntaxNode, unmoved: ReadonlySet<SyntaxNode>): readonly string[] | undefined {
    const use = node.column_names && this.resolver.scopes.uses.get(node);
    if (!use || unmoved.has(use.place.block.node)) return undefined;
    const { relations, path, mayBeAlias } = this.resolver.meaningOf(use);
    const name = relations.length === 1 && !mayBeAlias && path === use.path ? relations[0]?.name : undefined;
    return name ? [name, ...(node.column_names ?? [])] : undefined;
  }
}
