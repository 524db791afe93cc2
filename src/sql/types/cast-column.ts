import { isUnix, strptimeFormat } from '../../rows/date-pattern.ts';
import { quoteName, quoteText } from '../../rows/sql-text.ts';
import { type Scalar, type SqlType, someScalar, spell } from '../../rows/sql-type.ts';

/** SQL that converts a value from the type that it was read as from JSON to the type that its column has. */
export function castColumn(value: string, type: SqlType, depth = 0): string {
  const column = spell(type, 'column');
  if (column === spell(type, 'read')) return value;
  if (!someScalar(type, ({ date, converted }) => date || converted)) return `CAST(${value} AS ${column})`;
  const item = `item${depth}`;
  switch (type.kind) {
    case 'scalar':
      if (type.date) return parseDate(value, type.date, type);
      return `CAST(${type.read === 'VARCHAR' ? `nullif(trim(${value}), '')` : value} AS ${column})`;
    case 'list':
      return `list_transform(${value}, lambda ${item}: ${castColumn(item, type.item, depth + 1)})`;
    case 'map': {
      const values = castColumn(`map_values(${value})`, { kind: 'list', item: type.item }, depth);
      return `map(map_keys(${value}), ${values})`;
    }
    default: {
      const fields = type.fields.map(
        (field) =>
          `${quoteName(field.name)} := ${castColumn(`(${value})[${quoteText(field.name)}]`, field.type, depth)}`,
      );
      return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`;
    }
  }
}

/** A blank is NULL, ISO 8601 is read whatever the pattern, and anything else that does not fit is an error. */
function parseDate(text: string, pattern: string, { name, field }: Scalar): string {
  const isoShape = name === 'DATE' ? String.raw`^\d{4}-\d\d-\d\d$` : String.raw`^\d{4}-\d\d-\d\d`;
  const iso = `CASE WHEN regexp_matches(${text}, '${isoShape}') THEN TRY_CAST(${text} AS TIMESTAMPTZ)::${name} END`;
  const fault = `${quoteText(`The field ${field} holds "`)} || left(${text}, 60) || ${quoteText(`", which does not fit its dates: pattern ${pattern}.`)}`;
  return `CASE WHEN trim(${text}) <> '' THEN coalesce(CAST(${byPattern(text, pattern)} AS ${name}), ${iso}, error(${fault})) END`;
}

function byPattern(text: string, pattern: string): string {
  if (isUnix(pattern)) {
    const micros = `TRY_CAST(${text} AS DECIMAL(24,6)) * ${pattern === 'unix' ? 1_000_000 : 1000}`;
    // A time past the year 9999 means that the number is in another unit, so it does not fit the pattern.
    return `CASE WHEN abs(${micros}) < 253402300800000000 THEN make_timestamptz((${micros})::BIGINT) END`;
  }
  const format = strptimeFormat(pattern);
  const parsed = `try_strptime(trim(${text}), ${quoteText(format)})`;
  // DuckDB would read the year of 01/02/24 as 24 AD.
  return format.includes('%Y') ? `CASE WHEN regexp_matches(${text}, '\\d{4}') THEN ${parsed} END` : parsed;
}
