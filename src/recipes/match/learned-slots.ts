import type { Json } from '../../json.ts';
import { type Constant, isKey } from '../constants/constant.ts';
import { datesIn } from '../learn/frozen-date.ts';
import type { Asked, Example } from './examples.ts';
import { mentions, overlap, type Span, unwrap } from './mentions.ts';
import type { SlotReader } from './pattern.ts';
import { keepsMeaning, memberReader } from './slot-readers.ts';
import { containsWords, shapeOf, type Token } from './tokens.ts';

const OFFSET = /\d\d:\d\d[\d:.]* ?(?:(?<utc>Z|\+00)|[+-]\d\d)/;

/** A value of a question in whose place another may stand. */
export interface LearnedSlot extends Span {
  readonly read: SlotReader;
  /** The constants that follow it. */
  readonly constants: readonly Constant[];
  /** The value as they hold it. */
  readonly value: string;
  /** A name or an id, which counts only if it turns up in the data. */
  readonly needsProof: boolean;
}

/** How a second example differs from the first, where that is one value in both the question and the plan. */
interface Difference extends Span {
  readonly constants: readonly Constant[];
  readonly value: string;
  /** The other example's value, and the tokens that state it. */
  readonly otherValue: string;
  readonly otherTokens: readonly Token[];
}

/**
 * The two-example rule: a value of `base` is a slot if another question differs from it in that value alone, and so does
 * its plan, word for word. `all` has every question that was asked, including those that speak against a slot.
 */
export function slotsOf(base: Example, others: readonly Example[], all: readonly Asked[]): LearnedSlot[] {
  const differences = others.flatMap((other) => differenceOf(base, other) ?? []);
  const slots: LearnedSlot[] = [];
  for (const first of differences) {
    const { from, to, constants, value } = first;
    if (slots.some((slot) => overlap(slot, first) || slot.constants.some((each) => constants.includes(each)))) continue;
    const alike = differences.filter((each) => isSameSlot(each, first));
    const reader = readerFor(base, first, alike, all);
    if (reader) slots.push({ from, to, constants, value, ...reader });
  }
  return slots;
}

function differenceOf(base: Example, other: Example): Difference | undefined {
  if (base.shape !== other.shape) return undefined;
  const pairs = base.constants
    .map((constant, at) => ({ constant, theirs: (other.constants[at] as Constant).value }))
    .filter(({ constant, theirs }) => constant.value !== theirs);
  const constants = pairs.map(({ constant }) => constant);
  const isEdited = ({ keys }: Constant) => constants.some((each) => each.param && `${each.keys}` === `${keys}`);
  // A param cannot change in one of its uses and stay in another.
  if (!pairs[0] || base.constants.some((each) => isEdited(each) && !constants.includes(each))) return undefined;
  for (const { from, to, value } of statements(base.tokens, pairs[0].constant.value)) {
    const otherTokens = inPlaceOf(base.tokens, { from, to }, other.tokens) ?? [];
    const otherValue: string | undefined = statements(otherTokens, pairs[0].theirs).find(
      (each) => each.to - each.from === otherTokens.length,
    )?.value;
    if (otherValue === undefined) continue;
    if (pairs.every(({ constant, theirs }) => substitute(constant, value, otherValue) === theirs)) {
      return { from, to, constants, value, otherValue, otherTokens };
    }
  }
  return undefined;
}

/** Where a question states a constant. Only a date may stand inside a longer text, apart from the wildcards of LIKE. */
function statements(tokens: readonly Token[], text: string): (Span & { value: string })[] {
  const dates = tokens.flatMap(({ kind, value }, from) =>
    kind === 'date' && text.includes(value) ? { from, to: from + 1, value } : [],
  );
  return dates.length > 0 ? dates : mentions(tokens, text).map((span) => ({ ...span, value: unwrap(text).core }));
}

/** A constant's text with another value in it. Undefined if it does not hold the first one as a whole. */
export function substitute({ value: text }: Constant, value: string, next: string): string | undefined {
  if (/^\d{4}-\d\d-\d\d$/.test(value) && text.includes(value)) return text.replaceAll(value, () => next);
  const { before, core, after } = unwrap(text);
  return core === value ? before + next + after : undefined;
}

/** What another question has in place of a span, if it is otherwise the same. */
function inPlaceOf(tokens: readonly Token[], { from, to }: Span, other: readonly Token[]): Token[] | undefined {
  const growth = other.length - tokens.length;
  const isSame = tokens.every(
    ({ key }, at) => (at >= from && at < to) || key === other[at < from ? at : at + growth]?.key,
  );
  return isSame && to + growth > from ? other.slice(from, to + growth) : undefined;
}

function isSameSlot(one: Difference, other: Difference): boolean {
  const isSameSpan = one.from === other.from && one.to === other.to && one.constants.length === other.constants.length;
  return isSameSpan && one.constants.every((each) => other.constants.includes(each));
}

function readerFor(base: Example, slot: Difference, alike: readonly Difference[], all: readonly Asked[]) {
  const { from, to, constants, value } = slot;
  const own = base.tokens.slice(from, to);
  const seen = [{ otherValue: value, otherTokens: own }, ...alike];
  const rest = base.constants.filter((each) => !constants.includes(each));
  const members = declaredMembers(base, constants, [value, slot.otherValue]);
  if (members) {
    // A member that the plan singles out, as in `status <> 'cancelled'`, would call for another plan.
    const written = rest.map((each) => each.value).join(' ');
    return { read: memberReader(members.filter((each) => !containsWords(written, String(each)))), needsProof: false };
  }
  if (seen.some(({ otherValue, otherTokens }) => textOf(otherTokens) !== otherValue)) return undefined;
  const isEach = (kind: Token['kind']) => seen.every(({ otherTokens }) => otherTokens[0]?.kind === kind);
  if (isEach('date') && own.length === 1) {
    // Two days of one month may share an end of month that a third does not.
    const isTied = rest.some((each) => datesIn(each).length > 0 && statements(base.tokens, each.value).length === 0);
    // Daylight saving time gives another day another offset.
    const offsets = base.constants.map((each) => OFFSET.exec(each.value));
    const hasOffset = offsets.some((found) => found && (base.asking.timezone !== undefined || !found.groups?.utc));
    return isTied || hasOffset ? undefined : { read: oneToken(({ kind }) => kind === 'date'), needsProof: false };
  }
  const stated = seen.map(({ otherTokens }) => otherTokens);
  if (!isEach('number') || own.length > 1 || constants.some(isKey)) {
    // With no column to look in, a city would prove a country.
    if (constants.some(({ place, name }) => place === 'sql' && !name)) return undefined;
    return { read: nameReader(stated, base.tokens[to]?.key, base.code), needsProof: true };
  }
  if (constants.some((each) => each.value !== value)) return undefined;
  const asked = all.flatMap(
    ({ tokens }) =>
      inPlaceOf(base.tokens, slot, tokens)
        ?.map((each) => each.value)
        .join(' ') ?? [],
  );
  return { read: numberReader(stated.map(textOf).map(Number), asked.map(Number)), needsProof: false };
}

/** The members that the API declares for every place where the value is used. */
function declaredMembers({ enums }: Example, constants: readonly Constant[], seen: readonly string[]) {
  const declared = enums.filter(({ name, given }) =>
    constants.some(
      (each) =>
        name.toLowerCase() === each.name.toLowerCase() || given === (each.param ? `$${each.param}` : each.value),
    ),
  );
  const isShared = (member: Json) => declared.every(({ members }) => members.includes(member));
  const members = declared[0]?.members.filter(isShared);
  return seen.every((value) => members?.map(String).includes(value)) ? members : undefined;
}

/** Takes a number between two that were seen, unless a question between those got a plan of another kind. */
function numberReader(seen: readonly number[], asked: readonly number[]): SlotReader {
  return oneToken(({ kind, value }) => {
    const number = Number(value);
    if (kind !== 'number' || (!Number.isInteger(number) && seen.every(Number.isInteger))) return false;
    const below = Math.max(...asked.filter((each) => each <= number));
    const above = Math.min(...asked.filter((each) => each >= number));
    return seen.includes(below) && seen.includes(above);
  });
}

/** Takes an id shaped like one that was seen, quoted text, or as many words as a name has had. `next` ends a name. */
function nameReader(seen: readonly (readonly Token[])[], next: string | undefined, code: string): SlotReader {
  const formOf = ({ kind, value }: Token) => {
    if (kind === 'word') return /^\p{L}/u.test(value) ? kind : value;
    return kind === 'id' ? shapeOf(value) : kind;
  };
  const forms = new Set(seen.flat().map(formOf));
  const longest = Math.max(...seen.map(({ length }) => length));
  return (tokens, at) => {
    const end = tokens.findIndex(({ key }, index) => index > at && key === next);
    const name = tokens.slice(at, end < 0 ? undefined : end).slice(0, longest);
    const value = textOf(name);
    const isAlike = name.length > 0 && name.every((token) => forms.has(formOf(token)));
    const isSafe = seen.some((first) => keepsMeaning({ first: textOf(first), next: value, code }));
    return isAlike && isSafe ? { value, length: name.length } : undefined;
  };
}

function oneToken(accepts: (token: Token) => boolean): SlotReader {
  return (tokens, at) => {
    const token = tokens[at];
    return token && accepts(token) ? { value: token.value, length: 1 } : undefined;
  };
}

/** With a space wherever the question has one. */
function textOf(tokens: readonly Token[]): string {
  return tokens.map(({ value, start }, at) => (start > (tokens[at - 1]?.end ?? start) ? ` ${value}` : value)).join('');
}
