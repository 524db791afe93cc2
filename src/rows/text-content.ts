import {
  AMOUNT,
  BLANK,
  DATE,
  INSTANT,
  KINDS,
  LOCAL_TIME,
  NEGATIVE,
  NOT_FINITE,
  NUMBER,
  NUMERAL,
  PADDED,
  type Shape,
  SIGNED,
  TIME,
} from './shape.ts';
import type { Numbers, Scalar, Times } from './sql-type.ts';

/** Registrars write a phone number as `+1.5551234567`, with more digits after the point than this. */
const SIGNED_SCALE = 6;

/** What values that stay text or JSON really are. `declared` is what the spec or the config calls them. */
export function contentOf(shape: Shape, declared?: 'number' | 'time'): Pick<Scalar, 'holds' | 'partly'> {
  const { seen, numerals, words, times, amountLead } = shape;
  if (times > 0 && !(seen & NUMBER) && (declared === 'time' || 2 * times > words + numerals)) {
    return { holds: timesOf(shape) };
  }
  const isDeclared = declared === 'number' && !!(seen & (NUMERAL | SIGNED));
  const isCertain = !!(seen & NUMBER) || isDeclared || amountLead > 0;
  const numbers = numbersOf(shape, isCertain);
  if (isCertain || numerals > words || (numbers.signed && !numbers.strays)) return { holds: numbers };
  if (numerals > 0 || numbers.signed) return { partly: numbers };
  return times > 0 ? { partly: timesOf(shape) } : {};
}

export function numbersOf({ seen, digits, scale, width }: Shape, isCertain: boolean): Numbers {
  // With nothing else to show that they are numbers, `+49` and its kin are phone numbers.
  const signed = !!(seen & SIGNED) && (isCertain || !!(seen & NEGATIVE) || (scale > 0 && scale <= SIGNED_SCALE));
  const strays = !!(seen & KINDS & ~(NUMBER | NUMERAL | BLANK | NOT_FINITE | (signed ? SIGNED : 0)));
  const padded = !!(seen & PADDED);
  return {
    kind: 'number',
    digits,
    scale: seen & NOT_FINITE ? Infinity : scale,
    blanks: !!(seen & BLANK),
    strays,
    doubtful: strays && !isCertain,
    codes: padded || (!isCertain && width > 0 && scale === 0),
    padded,
    signed,
    formatted: !!(seen & AMOUNT),
    twoForms: !!(seen & NUMBER && seen & NUMERAL),
  };
}

function timesOf({ seen }: Shape): Times {
  const strays = !!(seen & KINDS & ~(TIME | BLANK));
  // A stray may be a time in a form that DuckDB reads, and none of it must be cut off.
  const isInstant = strays || seen & INSTANT;
  return {
    kind: 'time',
    type: isInstant ? 'TIMESTAMPTZ' : (seen & TIME) === DATE ? 'DATE' : 'TIMESTAMP',
    blanks: !!(seen & BLANK),
    strays,
    lacksZones: !!(seen & INSTANT && seen & LOCAL_TIME),
  };
}
