import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';

/** How a CSV file is laid out, as its start shows. */
export interface Dialect {
  readonly delimiter: string;
  /** The cells are padded with spaces. */
  readonly trim: boolean;
  /** How many records stand above the header, not counting blank ones. */
  readonly titles: number;
  /** The first page's header, where this page has none of its own. */
  readonly header?: readonly string[];
  /** The header and the rows below it, as far as the start goes. */
  readonly table: readonly (readonly string[])[];
  /** The share of those rows that have as many cells as the header. */
  readonly fit: number;
}

/** Where two fit equally well the earlier wins, since a comma is the likeliest to stand inside a cell. */
const DELIMITERS = ['\t', ';', ',', '|'];
/** Excel's way to name the delimiter. */
const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t]*[\r\n]/i;
const SAMPLE_RECORDS = 50;
const NUMERIC = /^[-+]?[\d.,]*\d$|^\d{4}-\d\d-\d\d/;
/** A number, or what stands in for one that is missing. */
const NO_NAME = /^(\P{L}*|#?n\/?a|nan|null|none|nil|unknown|tbd)$/iu;
const YEAR = /^(19|20)\d\d$/;

export function parserOptions({ delimiter, trim }: Pick<Dialect, 'delimiter' | 'trim'>): Options {
  return { delimiter, trim, record_delimiter: ['\r\n', '\n', '\r'], relax_quotes: true, relax_column_count: true };
}

export function isBlank(record: readonly string[]): boolean {
  return record.every((cell) => cell.trim() === '');
}

/** Tries each delimiter on the start of a body, and takes the one that gives the most regular table. */
export function dialectOf(start: string, isWhole: boolean): Dialect {
  const sample = isWhole ? start : start.replace(/(?<=[\r\n])[^\r\n]*$/, '');
  const named = SEP_LINE.exec(sample)?.[1];
  if (named) {
    const dialect = tryDelimiter(sample.replace(SEP_LINE, ''), named);
    return { ...dialect, titles: dialect.titles + 1 };
  }
  const [best] = DELIMITERS.map((delimiter) => tryDelimiter(sample, delimiter))
    .filter((dialect) => widthOf(dialect) > 1)
    .sort((a, b) => b.fit - a.fit || a.titles - b.titles || widthOf(b) - widthOf(a));
  // In a file of one column, a comma that is not quoted can only be a decimal mark.
  return best ?? tryDelimiter(sample, /^-?[\d.]+,\d+\s*$/m.test(sample) ? ';' : ',');
}

/** The dialect of a later page that goes on with no header. Undefined if it has one, or is no part of that table. */
export function continuing(
  start: string,
  first: { delimiter: string; header: readonly string[] },
): Dialect | undefined {
  const { delimiter, header } = first;
  const dialect = { ...tryDelimiter(start, delimiter), titles: 0, header };
  const records = recordsOf(start, dialect).filter((record) => !isBlank(record));
  const names = new Set(header.map((name) => name.toLowerCase()).filter(Boolean));
  const isHeader = (record: readonly string[]) =>
    record.filter((cell) => names.has(cell.trim().toLowerCase())).length * 2 >= names.size;
  const [top = []] = records;
  const hasHeader = isHeader(top) || isHeader(dialect.table[0] ?? []);
  return !hasHeader && top.length === header.length ? dialect : undefined;
}

/** Whether text that nothing labels as CSV is a table, rather than prose, a log or a status line. */
export function looksLikeTable(dialect: Dialect, start: string): boolean {
  const [header = [], ...rows] = dialect.table;
  const names = header.map((cell) => cell.trim()).filter(Boolean);
  const isName = (name: string) => /^[\p{L}_#@$%][^!?:={}<>]{0,60}(?<!\.)$/u.test(name) || YEAR.test(name);
  if (names.length < 2 || !names.every(isName) || /^(ok|error|fail(ed|ure)?)\b/i.test(names[0] ?? '')) return false;
  if (rows.length === 0) return dialect.titles === 0 && /^\S+[\r\n]+$/.test(start.replaceAll('\t', ','));
  const mayBeProse = dialect.trim || dialect.titles > 0;
  return dialect.fit > 0.5 && (!mayBeProse || rows.some(hasNumber));
}

/** A warning where the line that was taken for the header reads like data, or the line below it like a header. */
export function doubtAboutHeader({ table: [header = [], first = [], ...rows], ...dialect }: Dialect): string[] {
  if (dialect.header) return [];
  const isNumber = (cell = '') => NUMERIC.test(cell.trim());
  const isData =
    header.every((cell, at) => isNumber(cell) === isNumber(first[at])) &&
    header.some((cell) => isNumber(cell) && !YEAR.test(cell.trim()));
  const isHeader =
    rows.length > 1 &&
    first.every((cell) => !NO_NAME.test(cell.trim())) &&
    first.some((_, at) => rows.every((row) => isNumber(row[at])));
  const taken = `"${header.join().slice(0, 200)}" was taken for the CSV's header`;
  if (isData) return [`${taken}. If the file has none, that row is missing.`];
  return isHeader ? [`${taken}. If "${first.join().slice(0, 200)}" is a header too, leave that row out in SQL.`] : [];
}

function widthOf({ table }: Dialect): number {
  return table[0]?.length ?? 0;
}

function tryDelimiter(sample: string, delimiter: string): Dialect {
  const untrimmed = recordsOf(sample, { delimiter, trim: false });
  const top = headerIndex(untrimmed, delimiter) || headerBelowPreamble(untrimmed) || headerBelowTitle(untrimmed);
  const [names = [], ...lines] = untrimmed.slice(top).filter((record) => !isBlank(record));
  const trim = isPadded(names) || (lines.length > 0 && lines.every(isPadded));
  const records = trim ? recordsOf(sample, { delimiter, trim }) : untrimmed;
  const table = records.slice(top).filter((record) => !isBlank(record));
  const [header = [], ...rows] = table;
  const fitting = rows.filter((row) => row.length === header.length).length;
  const titles = records.slice(0, top).filter((record) => !isBlank(record)).length;
  return { delimiter, trim, titles, table, fit: rows.length > 0 ? fitting / rows.length : titles > 0 ? 0.5 : 1 };
}

function recordsOf(sample: string, dialect: Pick<Dialect, 'delimiter' | 'trim'>): string[][] {
  return parse(sample, { ...parserOptions(dialect), skip_records_with_error: true, to: SAMPLE_RECORDS });
}

/** Lines above the header are passed over only where they are narrow, and what follows them reads as a header. */
function headerIndex(records: readonly string[][], delimiter: string): number {
  const widest = records.reduce((best, record) => (filled(record) > filled(best) ? record : best), []);
  const lastBlank = records.slice(0, records.indexOf(widest)).findLastIndex(isBlank);
  const isTitle = (record: readonly string[], at: number) => {
    if (isBlank(record)) return true;
    const [first = ''] = record;
    if (first === '' || (filled(record) >= filled(widest) && !first.startsWith('# '))) return false;
    // A header that is merely too short must not pass for a title, so one of several cells needs a further sign.
    const isRemark = /^#|:$/.test(first) || (isPadded(record) && !isPadded(widest));
    const namesGroups = record.length === widest.length && !isWide(record);
    return (
      filled(record) === 1 ||
      isRemark ||
      namesGroups ||
      (at < lastBlank && !records.slice(at + 1, lastBlank).some(isWide))
    );
  };
  const isWide = (record: readonly string[]) => filled(record) > filled(widest) / 2;
  const top = records.findIndex((record, at) => !isTitle(record, at));
  const header = records[top];
  if (!header || header.some((cell) => NUMERIC.test(cell.trim()) && !YEAR.test(cell.trim()))) return 0;
  if (records.slice(top + 1).some(hasNumber)) return top;
  // A line above rows of text may as well be the header of a single column.
  const isProse = delimiter !== '|' && /[\s#:]/.test(records[0]?.[0] ?? '');
  const isSetApart = lastBlank >= 0 || isProse || (delimiter === ',' && records[0]?.length === 1);
  return isSetApart && !hasNumber(header) && !isPadded(header) ? top : 0;
}

/**
 * In a table of one or two columns, a title or a list of keys and values is as wide as the header. So the header is
 * known only as the last text above a column of numbers, and what is above it must not read as a table's start.
 */
function headerBelowPreamble(records: readonly string[][]): number {
  const width = Math.max(...records.map(filled));
  if (width > 2) return 0;
  const isNumber = (record: readonly string[]) => NUMERIC.test(record[width - 1]?.trim() ?? '');
  const top = records.findLastIndex((record) => record[width - 1]?.trim() && !isNumber(record));
  const header = records[top] ?? [];
  const above = records.slice(0, Math.max(0, top)).filter((record) => !isBlank(record));
  const [first, ...others] = above;
  const rows = records.slice(top + 1).filter(isNumber).length;
  if (!first || rows === 0 || filled(header) < width || header.some((cell) => NO_NAME.test(cell.trim()))) return 0;
  const isSetApart = isBlank(records[top - 1] ?? []);
  const areTitles = above.every(isSentence) || (isSetApart && others.length === 0);
  if (width === 1) return areTitles && rows > 1 && !isNumber(first) && !/\d/.test(header.join()) ? top : 0;
  const hasNoHeader = isNumber(first) && !YEAR.test(first[1]?.trim() ?? '');
  return isSetApart && (hasNoHeader || (rows > 1 && others.some((record) => !isNumber(record)))) ? top : 0;
}

/** In one column of text, only a blank line shows a title. Where there are more of them, they are NULLs. */
function headerBelowTitle(records: readonly string[][]): number {
  const top = records.findIndex(isBlank) + 1;
  const [header = [], ...rows] = records.slice(top, records.findLastIndex((record) => !isBlank(record)) + 1);
  const isOneColumn = records.every((record) => filled(record) <= 1) && rows.length > 0 && !rows.some(isBlank);
  const isName = /^\p{L}[\p{L}_]*$/u.test(header.join());
  return isOneColumn && isName && top <= 4 && records.slice(0, Math.max(0, top - 1)).every(isSentence) ? top : 0;
}

function isSentence([text = '']: readonly string[]): boolean {
  return /\p{L}.*[\s:]|^#/u.test(text);
}

/** A space follows each delimiter. */
function isPadded(record: readonly string[]): boolean {
  return filled(record) > 1 && record.slice(1).every((cell) => /^ |^$/.test(cell));
}

export function filled(record: readonly string[]): number {
  return record.filter((cell) => cell.trim() !== '').length;
}

function hasNumber(record: readonly string[]): boolean {
  return record.some((cell) => NUMERIC.test(cell.trim()));
}
