import { classifyTime } from './detect-time.ts';
import { AMOUNT, BLANK, NEGATIVE, NOT_FINITE, NUMERAL, noteWidth, PADDED, type Shape, SIGNED, TEXT } from './shape.ts';

const DIGITS = String.raw`(\d+([eE][-+]\d{1,3})?|\d*\.\d+([eE][-+]?\d{1,3})?) *`;
/** What `recordText` takes for a number, as a pattern for SQL. `12e34` is more often a code. */
export const NUMERAL_PATTERN = ` *-?${DIGITS}`;
export const SIGNED_PATTERN = ` *[-+]?${DIGITS}`;

const FIGURE = String.raw`\d[\d.,' \u00a0\u202f]*`;
const CENTS = String.raw`(${FIGURE})?\d[.,]\d\d`;
/** Forms that no version, phone number or name has: `$5`, `12 %`, `1,234.50`, `9,99`, `EUR 9,50` and `9,50 kr`. */
const AMOUNT_FORMS = [
  String.raw`[A-Z]{0,2}\p{Sc}\s?[-(]?${FIGURE}`,
  String.raw`${FIGURE}[\p{Sc}%]`,
  String.raw`\d{1,2}(,\d{3})+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}([.\s]\d{3})+,\d+|\d+,\d\d?`,
  String.raw`(${Intl.supportedValuesOf('currency').join('|')})\s-?${CENTS}`,
  String.raw`${CENTS}\s\p{L}{2,3}\.?`,
];
const WRITTEN_AMOUNT = new RegExp(`^[-+(]?(${AMOUNT_FORMS.join('|')})\\)?$`, 'u');
/** Only a page's first words are tested for being amounts, since that is too slow for them all. */
const SAMPLED_WORDS = 8;
/** A word as short as `N/A` or `null` may stand for a missing amount. */
const PLACEHOLDER_BYTES = 4;
const NOT_FINITE_WORD = /^(NaN|[-+]?Inf(inity)?)$/;
const [SPACE, PLUS, MINUS, DOT, ZERO, NINE, LOWER_E, UPPER_I, UPPER_N] = [
  0x20, 0x2b, 0x2d, 0x2e, 0x30, 0x39, 0x65, 0x49, 0x4e,
];

/** Records in `shape` what a string's bytes hold. Ordinary text is told by its first byte. */
export function recordText(bytes: Buffer, start: number, end: number, shape: Shape): void {
  // An empty string's first byte is its closing quote.
  const first = bytes[start] as number;
  if (first <= NINE && recordNumeral(bytes, start, end, shape)) return;
  if (end - start <= 9 && isNotFinite(bytes, start, end)) {
    shape.seen |= NOT_FINITE;
    return;
  }
  const kind = first <= NINE ? classifyTime(bytes, start, end) : TEXT;
  shape.seen |= kind;
  if (kind !== TEXT) shape.times++;
  if (shape.words++ < SAMPLED_WORDS) sampleWord(bytes, start, end, shape);
}

function sampleWord(bytes: Buffer, start: number, end: number, shape: Shape): void {
  const mayBe = end - start < 20 && ((bytes[start] as number) <= NINE || (bytes[end - 1] as number) <= NINE);
  const isAmount = mayBe && WRITTEN_AMOUNT.test(bytes.toString('utf8', start, end));
  if (isAmount) {
    shape.seen |= AMOUNT;
    shape.amountLead++;
  } else if (end - start > PLACEHOLDER_BYTES) shape.amountLead--;
}

/** Gives false, and records nothing, unless the text is a number or blank. */
function recordNumeral(bytes: Buffer, from: number, end: number, shape: Shape): boolean {
  let start = from;
  while (bytes[start] === SPACE) start++;
  if (start === end) {
    shape.seen |= BLANK;
    return true;
  }
  const whole = bytes[start] === MINUS || bytes[start] === PLUS ? start + 1 : start;
  const point = skipDigits(bytes, whole);
  let at = bytes[point] === DOT ? skipDigits(bytes, point + 1) : point;
  if (at === whole || at === point + 1) return false;
  const places = at === point ? 0 : at - point - 1;
  let exponent = 0;
  if (((bytes[at] as number) | 0x20) === LOWER_E) {
    const sign = at + 1;
    const digits = bytes[sign] === PLUS || bytes[sign] === MINUS ? sign + 1 : sign;
    at = skipDigits(bytes, digits);
    if (at === digits || at - digits > 3 || (places === 0 && digits === sign)) return false;
    exponent = Number(bytes.toString('latin1', sign, at));
  }
  while (bytes[at] === SPACE) at++;
  if (at !== end) return false;

  shape.digits = Math.max(shape.digits, point - whole + exponent);
  shape.scale = Math.max(shape.scale, places - exponent);
  noteWidth(shape, whole === start ? end - from : -1);
  if (bytes[start] === PLUS) {
    shape.seen |= SIGNED;
    shape.words++;
    return true;
  }
  shape.seen |= bytes[whole] === ZERO && point - whole > 1 ? NUMERAL | PADDED : NUMERAL;
  if (whole > start) shape.seen |= NEGATIVE;
  shape.numerals++;
  return true;
}

function isNotFinite(bytes: Buffer, start: number, end: number): boolean {
  const at = bytes[start] === PLUS || bytes[start] === MINUS ? start + 1 : start;
  const mayBe = bytes[at] === UPPER_I ? bytes[at + 2] === 0x66 : bytes[at] === UPPER_N && bytes[at + 2] === UPPER_N;
  return mayBe && NOT_FINITE_WORD.test(bytes.toString('latin1', start, end));
}

function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (((bytes[at] as number) - ZERO) >>> 0 < 10) at++;
  return at;
}
