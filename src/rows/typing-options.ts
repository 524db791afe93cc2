/** Settings that decide a table's columns. Names are in lower case, except in `dates`, `types`, `omit` and `unwrap`. */
export interface Typing {
  readonly dates?: Readonly<Record<string, string>>;
  readonly types?: Readonly<Record<string, 'number' | 'text'>>;
  /** The fields that the SQL handles as text, which are therefore not converted to numbers or times. */
  readonly asSent?: Pick<ReadonlySet<string>, 'has'>;
  /** The numeric fields that were converted from formatted text before they were stored. */
  readonly formatted?: ReadonlySet<string>;
  /** The fields of several kinds that the SQL needs as plain text rather than JSON. */
  readonly asPlain?: ReadonlySet<string>;
  readonly omit?: readonly string[];
  readonly unwrap?: string;
  /** Column names that the data may not take. */
  readonly reserved?: readonly string[];
  /** What the SQL says of the fields; without it, all are loaded. */
  readonly use?: FieldUse;
  /** Gives decimals more places, for SQL in which DuckDB would cut a result to its input's scale. */
  readonly spareScale?: boolean;
  /** Keeps as text what the spec declares as plain text, even if every value is a time. */
  readonly declaredText?: boolean;
  /** Reads times to the microsecond, for functions that take nothing finer. */
  readonly micros?: boolean;
}

export interface FieldUse {
  /** Every identifier in a column reference. */
  readonly names: ReadonlySet<string>;
  /** The identifiers that end a column reference, whose values are therefore needed in full. */
  readonly whole: ReadonlySet<string>;
  readonly star: boolean;
  /** How a name is used, which types a field that holds only nulls. */
  readonly usedAs: ReadonlyMap<string, 'list' | 'time'>;
}
