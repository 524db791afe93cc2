import { LRUCache } from 'lru-cache';
import { SluiceError } from '../../errors.ts';
import { isReserved } from '../../rows/sql-text.ts';
import type { SqlFacts } from '../engine-types.ts';
import { type ColumnUsage, usageOf } from './column-usage.ts';
import { factsOf } from './facts.ts';
import { guard, notOneSelect, tableRefusal } from './guard.ts';
import { mendIntervalParam, rewriteArrowLambdas, withPlainSpaces } from './rewrite.ts';
import type { SyntaxNode } from './syntax-tree.ts';

/** One SELECT that has passed the guard, and may run unless it has a `refusal`. `sql` is its text after any rewriting. */
export interface Analysis {
  readonly sql: string;
  readonly tree: SyntaxNode;
  readonly facts: SqlFacts;
  readonly usage: ColumnUsage;
  /** Set where it names something that is not a step's table, such as an API's. */
  readonly refusal: SluiceError | undefined;
}

/** Gives the output of DuckDB's `json_serialize_sql`. */
type Parser = (sql: string, signal: AbortSignal) => Promise<string>;

interface ParserOutput {
  readonly statements?: readonly SyntaxNode[];
  readonly error_type?: string;
  readonly error_message?: string;
  readonly position?: string;
}

/** Has DuckDB's own parser read the SQL, so that the guard judges exactly what would run. */
export function createAnalyzer(parse: Parser): (sql: string, signal: AbortSignal) => Promise<Analysis> {
  const cache = new LRUCache<string, Analysis>({ maxSize: 500_000, sizeCalculation: (_, sql) => sql.length + 100 });
  return async (written, signal) => {
    signal.throwIfAborted();
    const known = cache.get(written);
    if (known) return known;
    let { sql, tree } = await parseSelect(parse, withPlainSpaces(written), signal);
    const withLambdas = rewriteArrowLambdas(sql, tree);
    if (withLambdas !== sql) ({ sql, tree } = await parseSelect(parse, withLambdas, signal));
    const usage = usageOf(tree);
    const analysis = { sql, tree, usage, facts: factsOf(tree, usage), refusal: tableRefusal(tree) };
    cache.set(written, analysis);
    return analysis;
  };
}

async function parseSelect(
  parse: Parser,
  sql: string,
  signal: AbortSignal,
): Promise<{ sql: string; tree: SyntaxNode }> {
  const parsed: ParserOutput = JSON.parse(await parse(sql, signal));
  if (parsed.error_type === 'not implemented') throw notOneSelect(sql);
  if (parsed.error_type) {
    const position = parsed.position ? Number(parsed.position) : undefined;
    const mended = position && mendIntervalParam(sql, position);
    if (mended) return parseSelect(parse, mended, signal);
    throw explainSyntax(parsed.error_message ?? '', sql, position);
  }
  guard(parsed.statements ?? []);
  return { sql, tree: parsed.statements?.[0] as SyntaxNode };
}

/** Refuses text that is unsafe to parse: DuckDB stops reading at a NUL, and would not see what follows it. */
export function checkText(sql: string): string {
  if (sql.length > 100_000) throw new SluiceError('limit_exceeded', 'SQL may be at most 100,000 characters long.');
  if (sql.includes('\0')) throw new SluiceError('sql_error', 'SQL may not hold a NUL character.');
  return sql.replace(/^\ufeff/, '');
}

/** The parser's error, with hints for syntax that other SQL dialects allow. */
function explainSyntax(message: string, sql: string, position: number | undefined): SluiceError {
  const word = /at or near "(\w+)"/.exec(message)?.[1];
  const around = position === undefined ? '' : ` in: ${sql.slice(Math.max(0, position - 40), position + 40).trim()}`;
  const hints = [
    word && isReserved(word) && `If ${word} is a name here, write it as "${word}": it is a reserved word.`,
    /`|\[[a-z]\w* \w+\]/i.test(sql) && 'Quote names with double quotes.',
    /\bselect\s+top\s+\d/i.test(sql) && 'Use LIMIT, not TOP.',
    /[\s(=]([:@][a-z]\w*|\$?\{+\w+\}+)/i.test(sql) && 'Write a param as $name.',
  ];
  return new SluiceError('sql_error', [`Parser Error: ${message}${around}`, ...hints].filter(Boolean).join('\n'));
}
