import { quoteName, sqlName } from './sql-text.ts';

export type SqlType = Scalar | Collection | Struct;

export interface Scalar {
  readonly kind: 'scalar';
  readonly name: string;
  /** The type in which JSON is read, when reading it as `name` would change it. */
  readonly read?: string;
  /** The dotted path of the field that the values come from. */
  readonly field?: string;
  /** A `dates:` pattern. */
  readonly date?: string;
  /** Whether values sent as text became this number or time, and blanks NULL. */
  readonly converted?: boolean;
  /** For VARCHAR and JSON: what the values really are, where DuckDB's own handling of the type would be wrong. */
  readonly holds?: Content;
  /** For text that is mostly words: the numbers or times among them, which a query may pick out, as from key and value rows. */
  readonly partly?: Numbers | Times;
  /** For JSON: what lies inside its objects, by key in lower case, and under `ITEMS` inside its lists. */
  readonly parts?: ReadonlyMap<string | typeof ITEMS, Scalar>;
  /** Whether it was taken out of JSON, so that a null may be JSON's and not SQL's. */
  readonly isPart?: boolean;
}

export const ITEMS = 0;

export type Content = Numbers | Times | { readonly kind: 'text' };

export interface Times {
  readonly kind: 'time';
  readonly type: string;
  readonly blanks?: boolean;
  /** Whether some values are not times. */
  readonly strays?: boolean;
  /** Whether some times have a zone and others have none. */
  readonly lacksZones?: boolean;
}

export interface Numbers {
  readonly kind: 'number';
  /** The most digits before and after the point; Infinity where only a double can hold the values. */
  readonly digits: number;
  readonly scale: number;
  readonly blanks?: boolean;
  /** Whether some values are not numbers. */
  readonly strays?: boolean;
  /** Whether nothing says that these are numbers but their look, and some are not, or there are none. */
  readonly doubtful?: boolean;
  /** Digits of one width or with a leading zero, which may be codes rather than amounts. */
  readonly codes?: boolean;
  readonly padded?: boolean;
  /** Whether a plus sign may start a number. */
  readonly signed?: boolean;
  /** Whether some strays are amounts with a separator or a currency. */
  readonly formatted?: boolean;
  /** Whether one value may have come both as a number and as text. */
  readonly twoForms?: boolean;
}

interface Collection {
  readonly kind: 'list' | 'map';
  readonly item: SqlType;
  /** For a tuple: what each position holds. */
  readonly members?: readonly SqlType[];
}

interface Struct {
  readonly kind: 'struct';
  readonly fields: readonly { readonly name: string; readonly type: SqlType }[];
}

/** DuckDB's type for a bare NULL, which fits any comparison or sum. */
export const NULL_TYPE = '"NULL"';

export function scalar(name: string, read?: string): Scalar {
  return { kind: 'scalar', name, read };
}

export function someScalar(type: SqlType, test: (scalar: Scalar) => unknown): boolean {
  if (type.kind === 'scalar') return !!test(type);
  if (type.kind === 'struct') return type.fields.some((field) => someScalar(field.type, test));
  return someScalar(type.item, test) || !!type.members?.some((member) => someScalar(member, test));
}

/** Prints a type: as JSON is read into it, as its column has it, or as a model is shown it. */
export function spell(type: SqlType, as: 'read' | 'column' | 'shown'): string {
  switch (type.kind) {
    case 'list':
      return `${spell(type.item, as)}[]`;
    case 'map':
      return `MAP(VARCHAR, ${spell(type.item, as)})`;
    case 'struct': {
      const quote = as === 'shown' ? sqlName : quoteName;
      return `STRUCT(${type.fields.map((field) => `${quote(field.name)} ${spell(field.type, as)}`).join(', ')})`;
    }
    default:
      if (as === 'shown') return type.name === NULL_TYPE ? 'ANY' : type.name.replace(/\(.*/, '');
      return (as === 'read' && type.read) || type.name;
  }
}
