import type { ValueType } from './value-type.ts';

export const NULL = 1;
export const BOOLEAN = 2;
export const INTEGER = 4;
export const FRACTION = 8;
/** A string that is no time, number or blank. */
export const TEXT = 16;
export const DATE = 32;
export const INSTANT = 64;
/** A date and time with no zone. */
export const LOCAL_TIME = 128;
export const LIST = 256;
export const OBJECT = 512;
/** A number that a double would change. */
export const LONG = 1024;
/** A time finer than a microsecond. */
export const NANOS = 2048;
/** A year that a count of nanoseconds cannot reach. */
export const FAR = 4096;
/** A string that spells a number, such as "9.99". */
export const NUMERAL = 8192;
/** A numeral with a leading zero, such as "007". */
export const PADDED = 16_384;
/** A string that is empty or all spaces. */
export const BLANK = 32_768;
/** "NaN" or an infinity, which JSON can send only as a string. */
export const NOT_FINITE = 65_536;
/** A string that spells a number after a plus sign, as a change in price does, and a phone number too. */
export const SIGNED = 131_072;
/** A numeral with a minus sign. */
export const NEGATIVE = 262_144;
/** Text that is an amount written for people, such as "$1,200.50". */
export const AMOUNT = 524_288;

export const NUMBER = INTEGER | FRACTION;
export const TIME = DATE | INSTANT | LOCAL_TIME;
const STRING = TEXT | TIME | NUMERAL | SIGNED | BLANK | NOT_FINITE;
/** The flags that say what kind a value is, as opposed to its details. */
export const KINDS = BOOLEAN | NUMBER | STRING | LIST | OBJECT;
/** How many of a list's first positions have statistics of their own. */
export const MAX_MEMBERS = 64;
const MAX_FIELDS = 1000;
/** The memory of one shape and of one map of fields, each with its part of the type that `valueTypeOf` derives. */
const SHAPE_BYTES = 328;
const FIELDS_BYTES = 400;

/** Statistics of the values at one path, over all the rows. Column types are derived from them. */
export class Shape {
  /** The flags above. */
  seen = 0;
  /** The most digits before and after a number's point. */
  digits = 0;
  scale = 0;
  /** How many strings were numerals, and how many were words: neither numerals nor blank. */
  numerals = 0;
  words = 0;
  /** How many of the words were times. */
  times = 0;
  /** Among the first words of each page, how many more were amounts than were not. */
  amountLead = 0;
  /** The length that all the numerals have; -1 once two differ. */
  width = 0;
  /** How many objects were seen here, and how often this place's own key was. */
  objects = 0;
  uses = 0;
  item: Shape | undefined = undefined;
  /** For a list that may be a tuple, such as `[1798911403, "95"]`: the values at each position. `item` covers them all. */
  members: Shape[] | undefined = undefined;
  fields: Map<string, Shape> | undefined = undefined;
  /** The values of all further keys, once there are too many to track one by one. */
  rest: Shape | undefined = undefined;

  /** The scanner's predictions of this object's first key, and of the key that follows this one. */
  first: Shape | undefined = undefined;
  next: Shape | undefined = undefined;
  /** `"key":` as it was sent. */
  label: DataView | undefined = undefined;
  labelLength = 0;
  /** The parent's `objects` when this key was last seen, which shows a key sent twice. */
  stamp = 0;
}

/** The one kind of value that a place holds, nulls aside. */
export function kindOf(
  shape: Shape | undefined,
): 'none' | 'mixed' | 'boolean' | 'number' | 'string' | 'list' | 'object' {
  const seen = (shape?.seen ?? 0) & KINDS;
  if (seen === 0) return 'none';
  if (seen === BOOLEAN) return 'boolean';
  if (seen === LIST) return 'list';
  if (seen === OBJECT) return 'object';
  if ((seen & ~NUMBER) === 0) return 'number';
  return (seen & ~STRING) === 0 ? 'string' : 'mixed';
}

/** Drops the labels that only the scanner needs, once it is done. Returns about how many bytes of memory are left. */
export function compactShape(shape: Shape | undefined): number {
  if (!shape) return 0;
  shape.label = undefined;
  let bytes = SHAPE_BYTES + (shape.fields ? FIELDS_BYTES : 0) + compactShape(shape.item) + compactShape(shape.rest);
  for (const [key, field] of shape.fields ?? []) bytes += 2 * key.length + compactShape(field);
  return bytes + SHAPE_BYTES * (shape.members?.length ?? 0);
}

/** Adds a scanned list's members to its `item`, and keeps them only if they are scalars of several kinds. */
export function foldMembers(list: Shape): void {
  const { seen } = (list.members ?? []).reduce(mergeInto, list.item as Shape);
  const kinds = [BOOLEAN, NUMBER, NUMERAL | SIGNED, TEXT, DATE, INSTANT, LOCAL_TIME].filter((kind) => seen & kind);
  if (kinds.length < 2 || seen & (LIST | OBJECT)) list.members = undefined;
}

/** A list with no members of its own may have any of its items at any position. */
function mergeMembers(lists: readonly Shape[]): Shape[] {
  const length = Math.max(...lists.map(({ members }) => members?.length ?? 0));
  return Array.from({ length }, (_, at) =>
    lists.flatMap(({ members, item }) => (members ? members[at] : item) ?? []).reduce(mergeInto, new Shape()),
  );
}

export function noteWidth(shape: Shape, width: number): void {
  shape.width = shape.width === 0 || shape.width === width ? width : -1;
}

export function mergeShapes(shapes: readonly Shape[]): Shape {
  if (shapes.length === 1) return shapes[0] as Shape;
  return shapes.reduce(mergeInto, new Shape());
}

function mergeInto(target: Shape, source: Shape): Shape {
  target.seen |= source.seen;
  target.digits = Math.max(target.digits, source.digits);
  target.scale = Math.max(target.scale, source.scale);
  target.objects += source.objects;
  target.uses += source.uses;
  target.numerals += source.numerals;
  target.words += source.words;
  target.times += source.times;
  target.amountLead += source.amountLead;
  if (source.width !== 0) noteWidth(target, source.width);
  if (source.members || target.members) target.members = mergeMembers([target, source]);
  if (source.item) target.item = mergeInto(target.item ?? new Shape(), source.item);
  for (const [key, field] of source.fields ?? []) mergeInto(fieldOf(target, key, true), field);
  if (source.rest) {
    // Any key that the source did not track may be among its rest.
    for (const [key, field] of target.fields ?? []) if (!source.fields?.has(key)) mergeInto(field, source.rest);
    target.rest = mergeInto(target.rest ?? new Shape(), source.rest);
  }
  return target;
}

/** The shape for an object's key. Once there is no room for more, new keys share `rest`. */
export function fieldOf(object: Shape, key: string, room: boolean): Shape {
  object.fields ??= new Map();
  const known = object.fields.get(key) ?? object.rest;
  if (known) return known;
  const field = new Shape();
  if (room && object.fields.size < MAX_FIELDS) object.fields.set(key, field);
  else object.rest = field;
  return field;
}

export function valueTypeOf(shape: Shape | undefined): ValueType {
  const seen = shape?.seen ?? 0;
  const kinds = seen & KINDS & ~BLANK;
  switch (kinds && !(kinds & ~NUMBER) ? 'number' : kindOf(shape)) {
    case 'boolean':
      return { kind: 'boolean' };
    case 'number':
      return { kind: seen & FRACTION ? 'number' : 'integer' };
    case 'string':
      if (kinds === DATE) return { kind: 'string', format: 'date' };
      return kinds && !(kinds & ~(INSTANT | LOCAL_TIME)) ? { kind: 'string', format: 'date-time' } : { kind: 'string' };
    case 'list':
      return { kind: 'list', item: valueTypeOf(shape?.item) };
    case 'object':
      return { kind: 'object', fields: new Map([...(shape?.fields ?? [])].map(([key, at]) => [key, valueTypeOf(at)])) };
    default:
      return { kind: 'unknown' };
  }
}
