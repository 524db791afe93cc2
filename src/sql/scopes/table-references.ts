import { memoize } from '../../memoize.ts';
import { TABLE_FUNCTIONS } from '../analyze/guard.ts';
import type { SyntaxNode } from '../analyze/syntax-tree.ts';
import { type Relation, readScopes } from './read-scopes.ts';

/** A name in FROM that SQL does not define itself, and so must be a step's table or an API's. */
export interface TableReference {
  readonly relation: Relation;
  readonly schema: string | undefined;
  readonly name: string;
  /** Present where it is written as a call. An argument has no name if it is given by position. */
  readonly arguments?: readonly { readonly name?: string; readonly expression: SyntaxNode }[];
}

export const scopesOf = memoize(readScopes);

export const tableReferences = memoize((tree: SyntaxNode): readonly TableReference[] =>
  [...scopesOf(tree).relations.values()].flatMap((relation) => {
    const { node, cte } = relation;
    const path = (node.function ?? node).qualified_name?.path ?? [];
    const [name, schema] = [path.at(-1), path.slice(0, -1).join('.') || undefined];
    if (name === undefined || cte) return [];
    if (!node.function) return [{ relation, schema, name }];
    const isBuiltIn = TABLE_FUNCTIONS.includes(name.toLowerCase()) && (schema ?? 'main') === 'main';
    return isBuiltIn ? [] : [{ relation, schema, name, arguments: (node.function.arguments ?? []).map(named) }];
  }),
);

/** As in DuckDB's own table functions, `name = value` names an argument too. */
function named(argument: NonNullable<TableReference['arguments']>[number]) {
  const { type, left, right } = argument.expression;
  const [name, ...more] = (!argument.name && type === 'COMPARE_EQUAL' && left?.column_names) || [];
  return name !== undefined && more.length === 0 && right ? { name, expression: right } : argument;
}

/** Whether a reference is to DuckDB's catalog, a file or one of its table functions, which the guard refuses. */
export function isDuckdbs({ schema, name, arguments: given }: TableReference): boolean {
  if (schema !== undefined) return /^(main|system|temp|memory|information_schema|pg_catalog)(\.|$)/i.test(schema);
  return given ? given[0]?.name === undefined : /[./\\:]/.test(name);
}
