import type { SyntaxNode } from '../analyze/syntax-tree.ts';

// Builders of the nodes that DuckDB's parser would give, for `json_deserialize_sql` to print.

export function call(name: string, ...args: SyntaxNode[]): SyntaxNode {
  return {
    class: 'FUNCTION',
    type: 'FUNCTION',
    order_bys: { type: 'ORDER_MODIFIER' },
    ...callee(name),
    arguments: args.map((expression) => ({ expression })),
  };
}

export function callee(name: string): SyntaxNode {
  return { function_name: name, qualified_name: { path: [name] } };
}

/** `type` is a name such as `BIGINT` or `DECIMAL(21,2)`. */
export function cast(child: SyntaxNode, type: string, orNull = false): SyntaxNode {
  const [name = '', ...sizes] = type.match(/\w+/g) ?? [];
  const children = sizes.map((size) => constant('INTEGER', size));
  const type_expr = { class: 'TYPE', type: 'TYPE', type_name: name, qualified_name: { path: [name] }, children };
  return { class: 'CAST', type: 'OPERATOR_CAST', child, try_cast: orNull, type_expr };
}

export function constant(kind: string, text?: string): SyntaxNode {
  return { class: 'CONSTANT', type: 'VALUE_CONSTANT', literal: { kind, text } };
}

export const FALSE = constant('BOOLEAN', 'false');
export const NULL = constant('NULL_LITERAL');

export function text(value: string): SyntaxNode {
  return constant('STRING', value);
}

export function columnRef(...column_names: string[]): SyntaxNode {
  return { class: 'COLUMN_REF', type: 'COLUMN_REF', column_names };
}

export function operator(type: string, ...children: SyntaxNode[]): SyntaxNode {
  return { class: 'OPERATOR', type, children };
}

export function differs(left: SyntaxNode, right: SyntaxNode): SyntaxNode {
  return { class: 'COMPARISON', type: 'COMPARE_NOTEQUAL', left, right };
}

export function when(condition: SyntaxNode, then: SyntaxNode, otherwise = NULL): SyntaxNode {
  return {
    class: 'CASE',
    type: 'CASE_EXPR',
    case_checks: [{ when_expr: condition, then_expr: then }],
    else_expr: otherwise,
  };
}

/** A window over whole partitions. */
export function over(aggregate: SyntaxNode, partitions: readonly SyntaxNode[] = []): SyntaxNode {
  const frame = { start: 'UNBOUNDED_PRECEDING', end: 'CURRENT_ROW_RANGE', exclude_clause: 'NO_OTHER' };
  const { order_bys: _, ...called } = aggregate;
  return { ...called, ...frame, class: 'WINDOW', type: 'WINDOW_AGGREGATE', partitions };
}

export function lambda(name: string, body: SyntaxNode): SyntaxNode {
  return { class: 'LAMBDA', type: 'LAMBDA', lhs: columnRef(name), expr: body, syntax_type: 'LAMBDA_KEYWORD' };
}

/** Fails the query, quoting a value. */
export function failWith(before: string, value: SyntaxNode, after: string): SyntaxNode {
  return call(
    'error',
    call('concat', text(`${before}"`), call('left', value, constant('INTEGER', '60')), text(`"${after}`)),
  );
}

export function selectOf(select_list: SyntaxNode[], from_table: SyntaxNode = { type: 'EMPTY' }): SyntaxNode {
  return { type: 'SELECT_NODE', cte_map: {}, select_list, from_table, aggregate_handling: 'STANDARD_HANDLING' };
}
