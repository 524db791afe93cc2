import { isList, type Json, type JsonObject } from '../../json.ts';
import { sqlName } from '../../rows/sql-text.ts';
import { argumentsOf, type ByteRange, nodesIn, type SyntaxNode, spanOf } from './syntax-tree.ts';

/** New text for a part of the SQL. */
interface Edit extends ByteRange {
  readonly text: string;
}

const UNITS = '(?:year|quarter|month|week|day|hour|minute|second|millisecond)s?';
const DURATION = new RegExp(String.raw`^(\d+\s*${UNITS}\s*)+$`, 'i');
const PARAM_AND_UNIT = new RegExp(String.raw`^(\$\w+)(\s+${UNITS}\b)?`, 'i');
const TAKES_LAMBDA = /^((list_|array_)?(apply|filter|reduce)|(list|array)_transform)$/i;
const QUOTED_OR_SPACE =
  /'[^']*'?|"[^"]*"?|--[^\n\r]*|\$([a-z_]\w*|)\$.*?(?:\$\1\$|$)|([\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff])/gis;
/** A longer list after IN stays one param. */
const MAX_SPREAD = 1000;

/**
 * DuckDB turns Unicode spaces outside quotes into plain ones before it parses, and the tree's offsets are into that text.
 * This does the same, so that they fit the SQL.
 */
export function withPlainSpaces(sql: string): string {
  return sql.replace(QUOTED_OR_SPACE, (found, _tag, space) => (space ? ' ' : found));
}

/**
 * `INTERVAL $n DAY` and `INTERVAL $age` do not parse, so there is no tree to read. This mends the one at the byte where
 * the parser stopped, and gives undefined for any other syntax error.
 */
export function mendIntervalParam(sql: string, stoppedAt: number): string | undefined {
  const before = Buffer.from(sql).toString('utf8', 0, stoppedAt);
  const keywordAt = before.search(/\binterval\s+$/i);
  const [written, param, unit] = PARAM_AND_UNIT.exec(sql.slice(before.length)) ?? [];
  if (keywordAt < 0 || !written) return undefined;
  const interval = unit ? `INTERVAL (${param})${unit}` : `(${param}::INTERVAL)`;
  return sql.slice(0, keywordAt) + interval + sql.slice(before.length + written.length);
}

/** DuckDB parses the older `x -> x + 1`, but runs only `lambda x: x + 1`. */
export function rewriteArrowLambdas(sql: string, tree: SyntaxNode): string {
  const calls = nodesIn(tree).filter(({ function_name = '' }) => TAKES_LAMBDA.test(function_name));
  const edits = calls.flatMap((call): Edit[] => {
    const isMethodCall = argumentsOf(call).length === 1 || (call.qualified_name?.path?.length ?? 0) > 1;
    const lambda = argumentsOf(call)[isMethodCall ? 0 : 1];
    // The arrow also reads JSON, so in `x -> x -> 'a'` the lambda's own is the leftmost.
    const { start } = spanOf(lambda);
    const arrows = nodesIn(lambda).filter(({ syntax_type }) => syntax_type === 'SINGLE_ARROW');
    const head = arrows.findLast((arrow) => spanOf(arrow).start === start)?.lhs;
    return head ? [lambdaHead(Buffer.from(sql), head)] : [];
  });
  return applyEdits(sql, edits);
}

/** Turns `x ->`, `(x) ->` or `(x, i) ->` into `lambda x, i:`. */
function lambdaHead(sql: Buffer, head: SyntaxNode): Edit {
  const { start, end } = spanOf(head);
  const arrowAt = sql.indexOf('->', end);
  const inParentheses = sql.subarray(end, arrowAt).includes(')');
  const names = nodesIn(head).flatMap(({ column_names }) => column_names ?? []);
  return {
    start: inParentheses ? sql.lastIndexOf('(', start) : start,
    end: arrowAt + '->'.length,
    text: `lambda ${names.map(sqlName).join(', ')}:`,
  };
}

/**
 * Fits the SQL to the types of its params, whose values never enter the text. A list after IN becomes one param for each
 * item, so that each compares as a literal would, and `now() - $age` with "7 days" gets its cast.
 */
export function fitParams(sql: string, tree: SyntaxNode, given: JsonObject): { sql: string; params: JsonObject } {
  if (Object.keys(given).length === 0) return { sql, params: given };
  const params = { ...given };
  const nodes = nodesIn(tree);
  const inLambda = new Set(nodesIn(nodes.filter((node) => node.class === 'LAMBDA')));
  const givenFor = (param: SyntaxNode): Json => given[nameOf(param)] ?? null;

  function members(param: SyntaxNode): string {
    const [name, list] = [nameOf(param), givenFor(param)];
    if (!isList(list)) return `($${name})`;
    // A lambda cannot hold a subquery.
    if (list.length === 0) return inLambda.has(param) ? '[]' : '(SELECT NULL WHERE false)';
    if (list.length > MAX_SPREAD) return inLambda.has(param) ? `$${name}` : `(SELECT unnest($${name}))`;
    return `(${spread(name, list)})`;
  }

  function spread(name: string, list: readonly Json[]): string {
    for (const [index, item] of list.entries()) params[`${name}__${index}`] = item;
    return list.map((_, index) => `$${name}__${index}`).join(', ');
  }

  const edits = nodes.flatMap((node): Edit[] => {
    const tested = paramAfterIn(node);
    if (tested) return [replacing(node, ` ${members(tested)}`)];
    // The values of a PIVOT's IN list.
    const pivoted = node.star_expr?.class === 'PARAMETER' ? givenFor(node.star_expr) : null;
    if (node.star_expr && isList(pivoted)) return [replacing(node.star_expr, spread(nameOf(node.star_expr), pivoted))];
    const shift = paramAdded(node);
    if (shift && isDuration(givenFor(shift))) return [replacing(shift, `$${nameOf(shift)}::INTERVAL`)];
    // An empty list has no item to take a type from, and only as a literal does it fit any.
    return node.class === 'PARAMETER' && isEmptyList(givenFor(node)) ? [replacing(node, '[]')] : [];
  });
  return { sql: applyEdits(sql, edits), params };
}

/**
 * Adds a LIMIT to a plain SELECT that has none, which lets DuckDB end a DISTINCT or GROUP BY early instead of reading all
 * of its input before it gives the first row.
 */
export function withLimit(sql: string, { node: query }: SyntaxNode, rows: number): string {
  const text = sql.trimEnd().replace(/;$/, '');
  const hasLimit = query?.modifiers?.some((modifier) => modifier.limit || modifier.offset);
  const isOtherStatement = ['SHOW_REF', 'PIVOT'].includes(query?.from_table?.type ?? '');
  return hasLimit || isOtherStatement || text.includes(';') ? sql : `${text}\nLIMIT ${rows}`;
}

/** The param of `x IN ($list)` or `x IN $list`. The node's own location covers just what follows IN. */
function paramAfterIn(node: SyntaxNode): SyntaxNode | undefined {
  const [, member, ...others] = node.type === 'COMPARE_IN' ? (node.children ?? []) : [];
  if (member?.class === 'PARAMETER' && others.length === 0) return member;
  // Without parentheses it is parsed as contains($list, x), placed at the param.
  const [list] = node.function_name === 'contains' ? argumentsOf(node) : [];
  return list?.class === 'PARAMETER' && list.query_location === node.query_location ? list : undefined;
}

/** The param that follows a plus or minus sign, as in `now() - $age` and `now() - $age * 2`. */
function paramAdded(node: SyntaxNode): SyntaxNode | undefined {
  let operand = node.function_name === '+' || node.function_name === '-' ? argumentsOf(node).at(-1) : undefined;
  while (operand?.function_name === '*' || operand?.function_name === '/') operand = argumentsOf(operand)[0];
  return operand?.class === 'PARAMETER' ? operand : undefined;
}

function nameOf(param: SyntaxNode): string {
  return param.identifier?.toLowerCase() ?? '';
}

function isDuration(value: Json): boolean {
  return typeof value === 'string' && DURATION.test(value);
}

function isEmptyList(value: Json): boolean {
  return isList(value) && value.length === 0;
}

function replacing({ query_location: start = 0, query_location_length: length = 0 }: SyntaxNode, text: string): Edit {
  return { start, end: start + length, text };
}

/** Of edits that overlap, the first wins: the tree lists a node before its parts, and some nodes twice. */
export function applyEdits(sql: string, edits: readonly Edit[]): string {
  if (edits.length === 0) return sql;
  const bytes = Buffer.from(sql);
  let result = '';
  let done = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    result += bytes.toString('utf8', done, start) + text;
    done = end;
  }
  return result + bytes.toString('utf8', done);
}
