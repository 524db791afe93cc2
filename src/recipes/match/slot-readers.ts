import { exactNumber, type Json } from '../../json.ts';
import { spellingsOf, standsAt, unwrap } from './mentions.ts';
import type { SlotReader } from './pattern.ts';
import { shapeOf, type Token, wordsOf } from './tokens.ts';

/** Enum members that a question more often uses in their everyday sense. */
const EVERYDAY =
  /^(all|any|both|no|none|not|other|each|every|the|a|my|top|first|last|latest|recent|total|most|least)$/i;
/** After these, a number is an amount or an id even if it looks like a year. */
const BEFORE_AMOUNT = /^(top|bottom|first|last|over|under|above|below|than|least|most|exceeding|id|number|[#$€£¥<>=])$/;

/** Takes the members of an enum, in any case. */
export function memberReader(members: readonly Json[]): SlotReader {
  const spellings = members.flatMap((value) => spellingsOf(String(value)).map((keys) => ({ value, keys })));
  const certain = spellings
    .filter((one) => spellings.every((other) => other.value === one.value || `${other.keys}` !== `${one.keys}`))
    .filter(({ value }) => !EVERYDAY.test(String(value)))
    .sort((a, b) => b.keys.length - a.keys.length);
  return (tokens, at) => {
    const token = tokens[at];
    if (token?.kind === 'quoted') return members.includes(token.value) ? { value: token.value, length: 1 } : undefined;
    const found = certain.find(({ keys }) => standsAt(tokens, at, keys));
    return found && { value: found.value, length: found.keys.length };
  };
}

/** Takes a value like the one that first stood there, and gives it the form that the param had then. */
export function likeReader(param: string, first: Token, value: Json, code: string): SlotReader {
  const { before, after } = unwrap(String(value));
  const isAlike = { number: numberLike, quoted: textLike, id: idLike, date: () => true, word: () => false }[first.kind];
  return (tokens, at) => {
    const token = tokens[at];
    if (token?.kind !== first.kind) return undefined;
    if (token.value === first.value) return { value, length: 1 };
    if (!isAlike({ param, first: first.value, next: token.value, previous: tokens[at - 1]?.key ?? '', code })) {
      return undefined;
    }
    return { value: typeof value === 'string' ? before + token.value + after : exactNumber(token.value), length: 1 };
  };
}

export function isYear(digits: string): boolean {
  return /^(1[89]|20)\d\d$/.test(digits);
}

/** Whether a number that looks like a year, or does not, is still what the param means. */
export function fitsRole(param: string, wantsYear: boolean, digits: string, previous: string): boolean {
  if (isYear(digits) === wantsYear) return true;
  const words = wordsOf(param);
  return !words.includes('year') && (BEFORE_AMOUNT.test(previous) || words.includes(previous));
}

interface Substitution {
  readonly param: string;
  readonly first: string;
  readonly next: string;
  /** The key of the token before. */
  readonly previous: string;
  readonly code: string;
}

function numberLike({ param, first, next, previous }: Substitution): boolean {
  if (next.startsWith('-') !== first.startsWith('-') || (next.includes('.') && !first.includes('.'))) return false;
  return fitsRole(param, isYear(first), next, previous);
}

function idLike(change: Substitution): boolean {
  return shapeOf(change.next) === shapeOf(change.first) && keepsMeaning(change);
}

/** A quoted date or number is not replaced by a phrase, nor the other way round. */
function textLike(change: Substitution): boolean {
  const form = (text: string) => (/\p{L}/u.test(text) ? 'text' : text.replace(/\d+/g, '9'));
  return form(change.next) === form(change.first) && keepsMeaning(change);
}

/** A plan may read some signs as wildcards, or count on the case that the first value happened to have. */
export function keepsMeaning({ first, next, code }: Pick<Substitution, 'first' | 'next' | 'code'>): boolean {
  if (/like\b/i.test(code) && /[%_\\]/.test(next)) return false;
  if (/regexp|similar\s+to|glob|~/i.test(code) && /[^\p{L}\p{N} ]/u.test(next)) return false;
  const [, fold] = /\b(lower|upper)\(/i.exec(code) ?? [];
  if (!fold || /\b(lower|upper)\(\$\)/i.test(code)) return true;
  const isFolded = (text: string) =>
    text === (fold.toLowerCase() === 'lower' ? text.toLowerCase() : text.toUpperCase());
  return isFolded(next) || !isFolded(first);
}
