import { wordsOf } from './private-fields.ts';

/** A few strays, such as "N/A", do not hide a field's form. */
const ENOUGH = 0.9;
const UNKNOWN_ORDER = ' (or month first)';
const NUMERIC_DATE = /^(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?: \d\d?:\d\d(:\d\d)?( ?[AP]M)?)?$/i;
const DATE_FORMS: readonly (readonly [RegExp, string])[] = [
  [/^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$/, 'YYYYMMDD'],
  [/^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d[0-5]\d$/, 'YYYYMMDDHHmmss'],
  [/^\d{4}\/\d\d\/\d\d$/, 'YYYY/MM/DD'],
  [/^\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d$/, 'YYYY/MM/DD HH:mm:ss'],
  [/^\d{4}-\d\d-\d\d[ T]\d\d:\d\d$/, 'YYYY-MM-DD HH:mm'],
  [/^\d{4}-(0[1-9]|1[0-2])$/, 'YYYY-MM'],
  [/^\d\d?-[a-z]{3}-\d{4}$/i, 'DD-Mon-YYYY'],
  [/^\d\d? [a-z]{3} \d{4}$/i, 'DD Mon YYYY'],
  [/^\d\d? [a-z]{3,9} \d{4}$/i, 'DD Month YYYY'],
  [/^[a-z]{3} \d\d?, \d{4}$/i, 'Mon DD, YYYY'],
  [/^[a-z]{3,9} \d\d?, \d{4}$/i, 'Month DD, YYYY'],
  [/^[a-z]{3}, \d\d? [a-z]{3} \d{4} \d\d:\d\d:\d\d \S+$/i, 'Dy, DD Mon YYYY HH:mm:ss zone'],
  [/^\/Date\(-?\d+([+-]\d{4})?\)\/$/, '/Date(epoch milliseconds)/'],
  [/^\d\d:\d\d$/, 'HH:mm'],
  [/^\d\d:\d\d:\d\d$/, 'HH:mm:ss'],
];
const EPOCH_UNITS = { seconds: 1, milliseconds: 1e3, microseconds: 1e6, nanoseconds: 1e9 };
/** From 1990 to 2050, in seconds. */
const EPOCH_RANGE = { from: 631e6, to: 2525e6 };
const TIME_WORD = /^(at|on|ts|dt|time|timestamp|date|epoch|ms|due|start|end|since|until|expir\w+|\w+ed)$/;
const AMOUNT = /^[-(]?([\p{Sc}]|[A-Z]{3} |)( ?)-?(\d[\d.,' \u00a0]*?)( ?[\p{Sc}%]| [A-Z]{3}|)\)?$/u;

/** How a field's values are written, where its type does not tell a planner. It quotes none of them. */
export function formOf(name: string, values: readonly (string | number)[]): string | undefined {
  if (values.length === 0) return undefined;
  const texts = values.filter((value) => typeof value === 'string');
  const isText = texts.length > values.length / 2;
  const all = values.map(String);
  const isTime = wordsOf(name).some((word) => TIME_WORD.test(word));
  const form = isText
    ? (dateForm(texts) ?? epochForm(all, name, isTime) ?? digitsForm(texts) ?? amountForm(texts) ?? codeForm(texts))
    : (epochForm(all, name, isTime) ?? (isTime ? dateForm(all) : undefined));
  return form && isText ? `text, ${form}` : form;
}

/** A read whose days are all under 13 does not undo what an earlier one showed of their order. */
export function surerForm(known: string | undefined, seen: string | undefined): string | undefined {
  return seen?.endsWith(UNKNOWN_ORDER) ? (known ?? seen) : (seen ?? known);
}

/** The matches, if nearly all the values have the pattern. */
function matching(values: readonly string[], pattern: RegExp): RegExpExecArray[] | undefined {
  const matches = values.map((value) => pattern.exec(value)).filter((match) => match !== null);
  return matches.length >= Math.min(values.length * ENOUGH, Math.max(3, values.length - 1)) ? matches : undefined;
}

function dateForm(values: readonly string[]): string | undefined {
  const dates = matching(values, NUMERIC_DATE);
  if (!dates?.[0]) return DATE_FORMS.find(([pattern]) => matching(values, pattern))?.[1];
  const [text, , mark, , year = '', seconds, half] = dates[0];
  const [first, second] = [1, 3].map((at) => Math.max(...dates.map((date) => Number(date[at])))) as [number, number];
  // With dots and a short last part, it is more likely a version.
  if (Math.max(first, second) > 31 || (mark === '.' && year.length === 2)) return undefined;
  const time = text.includes(':') ? ` ${half ? 'hh' : 'HH'}:mm${seconds ? ':ss' : ''}${half ? ' AM' : ''}` : '';
  const form = [...(second > 12 ? ['MM', 'DD'] : ['DD', 'MM']), 'Y'.repeat(year.length)].join(mark) + time;
  if (first > 12 && second > 12) return `${form}, and also day first`;
  return first > 12 || second > 12 ? form : form + UNKNOWN_ORDER;
}

function epochForm(values: readonly string[], name: string, isTime: boolean): string | undefined {
  const numbers = matching(
    values.filter((value) => value !== '0'),
    /^\d{9,19}(\.\d+)?$/,
  )?.map(([text]) => Number(text));
  if (!numbers?.length || wordsOf(name).at(-1) === 'id') return undefined;
  const fits = (scale: number) =>
    numbers.every((each) => each / scale > EPOCH_RANGE.from && each / scale < EPOCH_RANGE.to);
  const unit = Object.entries(EPOCH_UNITS).find(([, scale]) => fits(scale))?.[0];
  // Sizes and phone numbers have ten digits too, so seconds need the name's support.
  return unit && (isTime || unit !== 'seconds') ? `epoch ${unit}` : undefined;
}

function digitsForm(values: readonly string[]): string | undefined {
  const digits = matching(values, /^\d+$/)?.map(([text]) => text);
  if (!digits?.some((text) => /^0\d/.test(text))) return undefined;
  const widths = new Set(digits.map(({ length }) => length));
  return widths.size === 1 ? `zero-padded to ${digits[0]?.length} digits` : 'digits with leading zeros';
}

function amountForm(values: readonly string[]): string | undefined {
  const amounts = matching(values, AMOUNT);
  if (!amounts || amounts.every(([text]) => /^\d+$/.test(text))) return undefined;
  if (amounts.every(([text]) => /^-?\d+(\.\d+)?$/.test(text))) return 'decimal numbers';
  const [, before, gap, number = '', after] = amounts.reduce((a, b) => (b[0].length > a[0].length ? b : a));
  if (!/^\d{1,3}([.,' \u00a0]\d{3})*([.,]\d+)?$|^\d+([.,]\d+)?$/.test(number)) return undefined;
  const units = new Set(amounts.map((amount) => `${amount[1]}${amount[4]}`));
  const pattern = `${before}${gap}${number.replace(/\d/g, '#').replace(/^#+/, '#')}${after}`;
  return `amounts as ${pattern}${units.size > 1 ? ', in several units' : ''}`;
}

/** Such as `ORD-#####`, so that "order 12" can be looked up. */
function codeForm(values: readonly string[]): string | undefined {
  const codes = values.length > 1 ? matching(values, /^([A-Z]{1,4}[-_]?)(\d+)$/) : undefined;
  const forms = new Set(codes?.map(([, prefix, digits = '']) => prefix + '#'.repeat(digits.length)));
  return forms.size === 1 ? `as ${[...forms][0]}` : undefined;
}
