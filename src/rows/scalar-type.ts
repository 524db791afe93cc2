import { dateType } from './date-pattern.ts';
import {
  BLANK,
  BOOLEAN,
  DATE,
  FAR,
  FRACTION,
  INSTANT,
  KINDS,
  kindOf,
  LIST,
  LOCAL_TIME,
  LONG,
  mergeShapes,
  NANOS,
  NUMBER,
  NUMERAL,
  OBJECT,
  PADDED,
  type Shape,
  SIGNED,
  TEXT,
  TIME,
} from './shape.ts';
import { ITEMS, NULL_TYPE, type Numbers, type Scalar, scalar } from './sql-type.ts';
import { contentOf, numbersOf } from './text-content.ts';
import type { Typing } from './typing-options.ts';
import type { ValueType } from './value-type.ts';

/** A double holds this many digits exactly, and DuckDB reads a JSON fraction through one. */
const DOUBLE_DIGITS = 15;
/** More decimals than this are a measurement, not an amount. */
const AMOUNT_SCALE = 9;
const INTEGER_FORMAT = /^(u?int(eger|8|16|32|64|128|256)?|long|big-?int(eger)?)$/i;
const FRACTION_FORMAT = /^((big-?)?decimal(128)?|number|numeric|double|float(32|64)?|money)$/i;
const FORMAT_TYPES = new Map([
  ['date', 'DATE'],
  ['date-time', 'TIMESTAMPTZ'],
]);

/** What SQL knows of a field: its values, and what the spec and the config say of them. */
interface Field {
  readonly name: string;
  readonly shape: Shape | undefined;
  readonly hint: ValueType | undefined;
  readonly setting: 'number' | 'text' | undefined;
}

/**
 * The one place that decides a scalar's type: the narrowest that holds every value seen exactly. The hint decides where
 * nothing was seen, and whether text is a number.
 */
export function scalarType(
  shape: Shape | undefined,
  hint: ValueType | undefined,
  path: readonly string[],
  typing: Typing,
): Scalar {
  const field = { name: path.join('.'), shape, hint, setting: settingFor(path, typing.types) };
  if (field.setting === 'text') return { ...scalar('VARCHAR'), field: field.name, holds: { kind: 'text' } };
  const date = field.setting ? undefined : datePattern(field, path, typing);
  if (date) return { ...scalar(dateType(date), 'VARCHAR'), field: field.name, date };
  const type = !shape || kindOf(shape) === 'none' ? declaredType(field, typing) : observedType(shape, field, typing);
  return { ...type, field: field.name, parts: type.name === 'JSON' ? partsOf(field, typing) : undefined };
}

/** Where one row has `[]`, `false` or an id in place of an object, the field is JSON, and so is all that SQL takes out of it. */
function partsOf({ name, shape, hint }: Field, typing: Typing): Scalar['parts'] {
  const parts = new Map<string | typeof ITEMS, Scalar>();
  const add = (key: string | typeof ITEMS, path: string, inner: Shape, declared: ValueType | undefined) => {
    const field = { name: path, shape: inner, hint: declared, setting: settingFor(path.split('.'), typing.types) };
    const { holds = { kind: 'text' }, partly } = field.setting === 'text' ? {} : heldBy(inner, field);
    parts.set(key, { ...scalar('JSON'), field: path, holds, partly, isPart: true, parts: partsOf(field, typing) });
  };
  if (shape?.item) add(ITEMS, name, shape.item, hint?.kind === 'list' ? hint.item : undefined);
  const shapes = new Map<string, Shape[]>();
  for (const [key, inner] of shape?.fields ?? []) {
    const lower = key.toLowerCase();
    const alike = [...(shapes.get(lower) ?? []), inner];
    shapes.set(lower, alike);
    add(lower, `${name}.${key}`, mergeShapes(alike), hint?.kind === 'object' ? hint.fields.get(key) : undefined);
  }
  return parts.size > 0 ? parts : undefined;
}

/** A tuple's member has the type of the list's items, and a content of its own. */
export function memberType(item: Scalar, member: Shape, typing: Typing): Scalar {
  const setting = settingFor(item.field?.split('.') ?? [], typing.types);
  if (setting === 'text' || (item.name !== 'JSON' && item.name !== 'VARCHAR')) return item;
  const { holds, partly } = contentOf(member, setting);
  return { ...item, holds: holds ?? (item.holds && { kind: 'text' }), partly };
}

function datePattern({ shape, hint }: Field, path: readonly string[], typing: Typing): string | undefined {
  const kind = kindOf(shape);
  const pattern = settingFor(path, typing.dates) ?? (kind === 'string' ? undefined : unixFormat(formatOf(hint), shape));
  const isIso = shape && timeType(shape, typing);
  return kind !== 'boolean' && (!isIso || /^Y+-D/i.test(pattern ?? '')) ? pattern : undefined;
}

function declaredType({ name, hint, setting }: Field, typing: Typing): Scalar {
  const format = formatOf(hint) ?? '';
  const noValues = { kind: 'number', digits: 0, scale: 0 } as const;
  if (hint?.kind === 'integer') return scalar('BIGINT');
  if (hint?.kind === 'number') return scalar(decimal(1, 2, typing).name);
  if (setting === 'number' || declaresNumber(hint)) {
    if (typing.asSent?.has(name)) return { ...scalar('VARCHAR'), holds: noValues };
    return { ...scalar(INTEGER_FORMAT.test(format) ? 'BIGINT' : decimal(1, 2, typing).name), converted: true };
  }
  if (hint?.kind !== 'string') return scalar(hint?.kind === 'boolean' ? 'BOOLEAN' : NULL_TYPE);
  const time = FORMAT_TYPES.get(format);
  // A sum that works on a field's numerals must also work on the day that there are no rows.
  return time ? scalar(time) : { ...scalar('VARCHAR'), holds: { ...noValues, doubtful: true } };
}

function observedType(shape: Shape, field: Field, typing: Typing): Scalar {
  const { name, hint, setting } = field;
  const kinds = shape.seen & KINDS;
  if (kinds === BOOLEAN) return scalar('BOOLEAN');
  const isDeclared = setting === 'number' || declaresNumber(hint);
  const { holds, partly } = heldBy(shape, field);
  const mayConvert = !typing.asSent?.has(name);

  const isText = !!(kinds & (NUMERAL | SIGNED | BLANK));
  const numerals = setting ? NUMERAL | SIGNED : isDeclared && !(shape.seen & PADDED) ? NUMERAL : 0;
  const convertible = NUMBER | BLANK | numerals;
  if (!(kinds & ~convertible) && (isDeclared || kinds & NUMBER) && (mayConvert || !isText)) {
    const type = numberType(shape, typing);
    if (type.name === 'VARCHAR') return { ...type, holds };
    if (isText) return { ...type, read: 'VARCHAR', converted: true };
    return typing.formatted?.has(name) ? { ...type, converted: true } : type;
  }

  const staysText = typing.declaredText && hint?.kind === 'string' && !FORMAT_TYPES.has(hint.format ?? '');
  const time = staysText || setting ? undefined : timeType(shape, typing);
  if (time && !(kinds & BLANK)) return time;
  if (time && mayConvert) return { ...time, read: 'VARCHAR', converted: true };

  // Numbers beside padded digits are codes that lost their quotes, as on a CSV page where no zip code starts with 0.
  const isCodes = shape.seen & PADDED && !(kinds & ~(NUMBER | NUMERAL | BLANK));
  const isPlain = kindOf(shape) === 'string' || isCodes || (typing.asPlain?.has(name) && !(kinds & (LIST | OBJECT)));
  const content = holds ?? (kindOf(shape) === 'string' ? undefined : { kind: 'text' });
  return { ...scalar(isPlain ? 'VARCHAR' : 'JSON'), holds: content, partly, converted: typing.formatted?.has(name) };
}

function heldBy(shape: Shape, { hint, setting }: Field): Pick<Scalar, 'holds' | 'partly'> {
  if (setting === 'number' && shape.seen & (TEXT | TIME)) return { holds: numbersOf(shape, true) };
  if (setting === 'number' || declaresNumber(hint)) return contentOf(shape, 'number');
  return contentOf(shape, FORMAT_TYPES.has(formatOf(hint) ?? '') ? 'time' : undefined);
}

/** The type in which numerals are compared and summed. Only fractions that no decimal holds are doubles. */
export function exactType({ digits, scale }: Numbers, typing: Typing): string {
  if (scale === 0) return digits <= 18 ? 'BIGINT' : digits <= 38 ? 'HUGEINT' : 'BIGNUM';
  return digits + scale <= 38 ? decimal(digits, scale, typing).name : 'DOUBLE';
}

function declaresNumber(hint: ValueType | undefined): boolean {
  const format = formatOf(hint) ?? '';
  return (
    hint?.kind === 'integer' || hint?.kind === 'number' || INTEGER_FORMAT.test(format) || FRACTION_FORMAT.test(format)
  );
}

function formatOf(hint: ValueType | undefined): string | undefined {
  return hint && 'format' in hint ? hint.format : undefined;
}

function numberType({ seen, digits, scale }: Shape, typing: Typing): Scalar {
  if (!(seen & FRACTION) && scale === 0) return scalar(digits <= 18 ? 'BIGINT' : digits <= 38 ? 'HUGEINT' : 'VARCHAR');
  if (digits <= DOUBLE_DIGITS && scale <= AMOUNT_SCALE) return decimal(digits, scale, typing);
  if (!(seen & (LONG | NUMERAL | SIGNED))) return scalar('DOUBLE');
  return digits + scale <= 38 ? decimal(digits, scale, typing) : scalar('VARCHAR');
}

/** Wider than 18 digits, since DuckDB does not widen the product of two decimals that fit in 64 bits. */
function decimal(digits: number, scale: number, typing: Typing): Scalar {
  const places = typing.spareScale ? Math.min(Math.max(6, scale + 2), 38 - digits) : scale;
  const width = Math.min(38, Math.max(19, digits) + places);
  return scalar(`DECIMAL(${width},${places})`, digits + scale <= DOUBLE_DIGITS ? `DECIMAL(18,${scale})` : 'VARCHAR');
}

function timeType({ seen }: Shape, typing: Typing): Scalar | undefined {
  const kind = seen & KINDS & ~BLANK;
  if (kind === DATE) return scalar('DATE');
  if (kind !== INSTANT && kind !== LOCAL_TIME) return undefined;
  const name = kind === INSTANT ? 'TIMESTAMPTZ' : 'TIMESTAMP';
  if (!(seen & NANOS) || typing.micros) return scalar(name);
  return seen & FAR ? undefined : scalar(`${name}_NS`);
}

/** The entry of `dates:` or `types:` with the longest key that ends the path. */
export function settingFor<T>(
  path: readonly string[],
  entries: Readonly<Record<string, T>> | undefined,
): T | undefined {
  if (!entries) return undefined;
  const key = path.map((_, start) => path.slice(start).join('.')).find((ending) => Object.hasOwn(entries, ending));
  return key === undefined ? undefined : entries[key];
}

/** The spec is only a hint, so numbers too large to be seconds stay numbers. */
function unixFormat(format: string | undefined, shape: Shape | undefined): string | undefined {
  const fits = !((shape?.seen ?? 0) & KINDS & ~(NUMBER | BLANK)) && (shape?.digits ?? 0) <= 11;
  return fits && /^unix[-_]?time(stamp)?$/i.test(format ?? '') ? 'unix' : undefined;
}
