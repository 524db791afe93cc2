import type { ApiConfig } from '../../config/types.ts';
import { memoize, memoizeText } from '../../memoize.ts';
import { layoutOf } from '../../rows/column-layout.ts';
import { scalarType } from '../../rows/scalar-type.ts';
import { quoteText, sqlName } from '../../rows/sql-text.ts';
import { spell } from '../../rows/sql-type.ts';
import type { ObjectType, ValueType } from '../../rows/value-type.ts';
import { type Detail, listChoices, more, mostUseful, widthFor } from './detail.ts';

/** A table's columns, each as `name TYPE`. An enum is written briefly, or as `sql` would declare it. */
export function describeColumns(
  row: ValueType | undefined,
  { dates, types }: Pick<ApiConfig, 'dates' | 'types'>,
  detail: Detail,
  enums: 'brief' | 'sql' = 'brief',
): string[] {
  /** Maps a struct's fields to the first column that printed them, so that later columns can refer to it. */
  const spelled = new Map<string, string>();

  function describeFields(fields: readonly { name: string; type: ValueType }[], path: readonly string[]): string[] {
    const shown = mostUseful(fields, widthFor(fields, path.length, detail), detail);
    const described = shown.map(({ name, type }) => `${quoted(name)} ${describeType(type, [...path, name])}`);
    return [...described, ...more(fields.length - shown.length)];
  }

  function describeType(type: ValueType, path: readonly string[]): string {
    if (type.kind === 'list') return `${describeType(type.item, path)}[]`;
    if (type.kind === 'unknown' && type.name) return type.name;
    if (type.kind !== 'object' || type.fields.size === 0) {
      const sqlType = spell(scalarType(undefined, type, path, { dates, types }), 'shown');
      if (!('enum' in type && type.enum)) return sqlType;
      return enums === 'sql' && type.kind === 'string' && type.enum.length <= detail.choices
        ? `ENUM(${type.enum.map(quoteText).join(', ')})`
        : `${sqlType}(${listChoices(type.enum, detail)})`;
    }
    const { key, fields } = structOf(type);
    if (type.name && fields.length > 2 && spelled.has(key)) return `STRUCT(like ${spelled.get(key)})`;
    if (path.length === 1) spelled.set(key, sqlName(path[0] as string));
    return `STRUCT(${describeFields(fields, path).join(', ')})`;
  }

  return row ? describeFields(declaredColumns(row), []) : [];
}

const quoted = memoizeText(sqlName);
const declaredColumns = memoize((row: ValueType) =>
  layoutOf(undefined, row, {}).columns.map(({ name, hint }) => ({
    name,
    type: hint ?? ({ kind: 'unknown' } as const),
  })),
);

const structOf = memoize(({ fields }: ObjectType) => ({
  key: Array.from(fields, ([name, { kind }]) => `${name} ${kind}`).join(),
  fields: Array.from(fields, ([name, type]) => ({ name, type })),
}));
