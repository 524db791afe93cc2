import { SluiceError } from '../errors.ts';
import { sqlName } from '../rows/sql-text.ts';
import { type SqlType, spell } from '../rows/sql-type.ts';
import { didYouMean } from '../suggest.ts';
import type { TypedTable } from './types/table-types.ts';

const MISSING =
  /Referenced column "([^"]*)"|does not have a column named "([^"]*)"|Could not find key "([^"]*)"|Column "([^"]*)" (?:does not exist|in \w+ list not found)|Referenced table "([^"]*)" not found/;
const MAX_LISTED = 2500;

/** Advice for errors that come from writing another SQL dialect, by the pattern of DuckDB's message. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/lambda/i, 'Write a lambda as `lambda x: x + 1`.'],
  [/UNNEST/, 'To get a row for each item of a list: FROM orders, unnest(orders.items) AS t(item), then item.field.'],
  [
    /Cannot extract field|struct_extract\(.*\[\]/,
    'Only a struct has fields. For a list of structs use unnest(list) AS t(item), or list_transform(list, lambda x: x.field).',
  ],
  [
    /Malformed JSON|\bJSON\b.*(cast|type)|\(JSON\b/,
    "A field with values of several types is JSON. Read it as text with (field ->> '$'), then cast that.",
  ],
  [/'(sum|avg|round|[-+*/])\(.*VARCHAR/, 'Cast text that holds numbers: field::DECIMAL(38, 6).'],
  [
    /'(~~\*?|substr\w*|left|lower|starts_with)\((TIMESTAMP|DATE)/,
    "This is a time, not text: use strftime(field, '%Y-%m').",
  ],
  [
    /VARCHAR.*(TIMESTAMP|DATE)|(TIMESTAMP|DATE).*VARCHAR|'(date_\w+|year|month|strftime)\(.*VARCHAR/,
    "Cast text that holds times: field::TIMESTAMPTZ, or strptime(field, '%m/%d/%Y').",
  ],
  [/Could not convert string .* to U?INT/, 'To compare text with a number, cast the number: id::VARCHAR.'],
  [/Overflow in|Needed scale/, 'Cast an operand to HUGEINT or DOUBLE.'],
  [/Division by zero/, 'Divide by nullif(x, 0).'],
];

export function isMissingColumn(message: string): boolean {
  return MISSING.test(message);
}

/** A fault in the statement itself, such as an unknown function or a missing GROUP BY, whatever its columns' types. */
export function isStatementFault(message: string): boolean {
  // Only the first line, because the later ones quote the SQL.
  return /^.*(Catalog Error|GROUP BY|Parser Error)/.test(message);
}

/** DuckDB's error with what a model needs to correct its SQL. */
export function explainError(raw: string, tables: readonly TypedTable[]): SluiceError {
  const message = raw.replace(/^Failed to \w+ \w+: /, '').replace(/\n\s*Stack Trace:.*/s, '');
  const [first = ''] = message.split('\n');
  if (/^E[A-Z]+: /.test(first)) {
    const text = `The fetched rows could not be loaded (${first.split(',')[0]}). Run the plan again.`;
    return new SluiceError('unavailable', text, { retryable: true });
  }
  const missing = MISSING.exec(first)?.slice(1).find(Boolean);
  // Only the columns that the SQL named were loaded, so DuckDB's own suggestions miss the rest.
  const body = missing === undefined ? message : message.replace(/\n+Candidate (bindings|Entries|tables).*/, '');
  const parts = [
    body
      .replace(/((?:\n\t[^\n]*){7})(?:\n\t[^\n]*)+/, '$1')
      .slice(0, 1500)
      .trimEnd(),
    missing === undefined ? '' : suggestion(missing, tables),
    // An error about a field's values is Sluice's own, and has its advice.
    / The field .* holds /.test(first) ? '' : HINTS.find(([pattern]) => pattern.test(first))?.[1],
    ...(/^(Binder|Conversion) Error/.test(first) ? tables.map(describe) : []),
  ];
  const details = missing === undefined ? undefined : { missing: 'column' };
  return new SluiceError('sql_error', parts.filter(Boolean).join('\n'), { details });
}

function suggestion(missing: string, tables: readonly TypedTable[]): string {
  const names = new Set(tables.flatMap(namesIn));
  return names.has(missing)
    ? `"${missing}" is at another level. Reach it by its path, and through a list with unnest.`
    : didYouMean(missing, names).trim();
}

function describe({ table, columns, inputs }: TypedTable): string {
  const listed = columns.map(({ name, type }) => `${sqlName(name)} ${spell(type, 'shown')}`);
  if (inputs.length > 0)
    listed.push(`_input STRUCT(${inputs.map(({ name, type }) => `${sqlName(name)} ${type}`).join(', ')})`);
  const short =
    listed.join(', ').length > MAX_LISTED ? listed.map((text) => text.replace(/STRUCT\(.*\)/s, 'STRUCT')) : listed;
  const text = short.join(', ');
  return `Columns of ${table.name}: ${text.length > MAX_LISTED ? `${text.slice(0, MAX_LISTED)}…` : text || 'none known'}`;
}

function namesIn({ columns }: TypedTable): string[] {
  const inside = (type: SqlType): string[] => {
    if (type.kind === 'struct') return type.fields.flatMap((field) => [field.name, ...inside(field.type)]);
    return type.kind === 'scalar' ? [] : inside(type.item);
  };
  return inside({ kind: 'struct', fields: columns });
}
