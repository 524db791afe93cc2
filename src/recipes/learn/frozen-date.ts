import type { Constant, PlanParts } from '../constants/constant.ts';
import { MONTHS, type Token, wordsOf } from '../match/tokens.ts';

const DAY = 86_400_000;
/** "Last month" and "next month" reach this far from today. */
const NEAR = 62 * DAY;
const TAKES_DATE_APART = /^(year|month|day|hour|isodow|strftime|date_?part|substr)\w*\(/m;
const WEEKDAY = /^(mon|tues|wednes|thurs|fri|satur|sun)days?$/;
const PERIOD_NAME = /^(period|year|quarter|month(name)?|week(ofyear)?|day(ofmonth|ofyear)?)$/;

/**
 * Whether a constant that a question does not state ties its plan to the day on which it was asked. Only the question's
 * digits and dates are consulted, so "diesen Monat" is judged as "this month" is.
 */
export function freezesDate(constant: Constant, question: readonly Token[]): boolean {
  const { name, value, comparison = 'equal' } = constant;
  const asked = question.map((token) => token.value).join(' ');
  const years = (asked.match(/(?<!\d)(19|20)\d\d(?=\D|$|\d{4}\b)/g) ?? []).map(Number);
  const days = question.flatMap((token) => (token.kind === 'date' ? Date.parse(token.value) : []));
  const dates = datesIn(constant);
  const isAccountedFor = ({ year, time }: (typeof dates)[number]) => {
    if (days.some((day) => Math.abs(day - time) <= DAY)) return true;
    const isExclusiveEnd = time === Date.UTC(year, 0) && (comparison === 'upper bound' || constant.place !== 'sql');
    if (isExclusiveEnd && years.includes(year - 1)) return true;
    const isEdgeOfYear = time === Date.UTC(year, 0) || time === Date.UTC(year, 11, 31);
    return years.includes(year) && (isEdgeOfYear || Math.abs(time - Date.now()) > NEAR);
  };
  if (dates.length > 0) return !dates.every(isAccountedFor);

  const part = wordsOf(name).at(-1) ?? '';
  if (part === 'hour') return comparison === 'equal' && /^\d+$/.test(value) && !/\d/.test(asked);
  const isPeriod = PERIOD_NAME.test(part) && /^(q|w)?\d[\d/-]*$/i.test(value);
  if (!isPeriod && !MONTHS.includes(value.toLowerCase())) return false;
  const isNamed = part === 'month' && wordsOf(asked).includes(MONTHS[Number(value) - 1] ?? '');
  // Beside a year that is long over, a month cannot have been worked out from today's date.
  return !isNamed && !years.some((year) => Date.UTC(year + 1, 0) < Date.now() - NEAR);
}

/**
 * Whether a constant may have been read off the clock, in a plan that takes dates apart. This finds today's month or weekday
 * under an alias or a format, where nothing names it as one.
 */
export function echoesClock(
  constant: Constant,
  { code, constants }: PlanParts,
  question: readonly Token[],
  timeZone = 'UTC',
): boolean {
  const { name, value, comparison } = constant;
  const asked = question.map((token) => token.value.toLowerCase());
  // "Since Friday" is three days ago only on a Monday.
  if (name === 'days' && asked.some((word) => WEEKDAY.test(word))) return !TAKES_DATE_APART.test(code);
  const isInList =
    comparison === 'equal' &&
    constants.some((each) => each.name === name && each.value !== value && each.comparison === 'equal');
  if (!comparison || (name && isInList) || !TAKES_DATE_APART.test(code)) return false;

  const part = (options: Intl.DateTimeFormatOptions) =>
    new Date().toLocaleString('en-GB', { ...options, timeZone }).toLowerCase();
  if (/^\p{L}{3,}$/u.test(value)) {
    const today = [part({ month: 'long' }), part({ weekday: 'long' })].find((each) =>
      each.startsWith(value.toLowerCase()),
    );
    return today !== undefined && !asked.some((word) => word.startsWith(today.slice(0, 3)));
  }
  // The model may have converted a value of the question, as "5 pm" to 17 or "March" to 3.
  if (asked.some((word) => /\d/.test(word) || MONTHS.includes(word) || WEEKDAY.test(word))) return false;
  const weekday = new Date(new Date().toLocaleDateString('sv', { timeZone })).getUTCDay();
  const parts = [{ year: '2-digit' }, { month: 'numeric' }, { day: 'numeric' }, { hour: 'numeric' }] as const;
  const numbers = [...parts.map((each) => Number(part(each))), weekday, weekday || 7];
  return /^\d\d?(:\d\d)?$/.test(value) && numbers.includes(Number.parseInt(value, 10));
}

/** In "top 3 this month", the 3 states a limit, and only by chance the month as well. */
export function isStatedByChance(constant: Constant, all: readonly Constant[]): boolean {
  const isPeriod = ({ name }: Constant) => PERIOD_NAME.test(wordsOf(name).at(-1) ?? '');
  const isRival = (other: Constant) => other.name !== '' && !isPeriod(other) && other.value === constant.value;
  return isPeriod(constant) && all.some(isRival);
}

/** Dates in any common form, bare years near the present, and Unix times. Far-off dates that stand for "ever" are left out. */
export function datesIn({ name, value }: Constant): { year: number; time: number }[] {
  const thisYear = new Date().getUTCFullYear();
  const isUnix = /^[12]\d{9}(\d{3})?$/.test(value) && !value.endsWith('00000000');
  const text = isUnix ? new Date(Number(value.slice(0, 10)) * 1000).toISOString() : value;
  const yearFirst = text.replace(
    /\b(\d\d?)[/.-](\d\d?)[/.-](?:(19|20))?(\d\d)(?![\d-])/g,
    (whole, a, b, century, year, at) => {
      if (/[\d-]/.test(text[at - 1] ?? '')) return whole;
      const [day, month] = Number(b) > 12 ? [b, a] : [a, b];
      return `${century ?? 20}${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
    },
  );
  const isBare = /^\d{4}$/.test(value) && !wordsOf(name).includes('year');
  return [...yearFirst.matchAll(/(?<![\d.]\d|\d)((?:19|20)\d\d)(?:[-/]?([01]\d)(?:[-/]?([0-3]\d))?)?(?!\d)/g)]
    .map(([, year, month = 1, day = 1]) => ({
      year: Number(year),
      time: Date.UTC(Number(year), Number(month) - 1, Number(day)),
    }))
    .filter(({ year }) => (isBare ? Math.abs(year - thisYear) <= 10 : year > 1970 && year < thisYear + 30));
}
