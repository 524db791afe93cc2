import { stemmer } from 'stemmer';
import { memoizeText } from '../../memoize.ts';

const STOP_WORDS = new Set(
  `a about all also am an and any are as at be been being both but by can could did do does each for from get give had
  has have he her him his how if in into is it its just let like many more most much need of on one or please s she should show so some
  t tell than that the their them then there these they this those to us want was we were what when where which who whom whose
  why will with would you your`.split(/\s+/),
);

/** Forms that a stemmer does not bring together. */
const IRREGULAR = new Map([
  ['people', 'person'],
  ['children', 'child'],
  ['indices', 'index'],
  ['statuses', 'status'],
  ['i', 'me'],
  ['my', 'me'],
  ['mine', 'me'],
]);

/** Words that questions and specs use for one another, whatever the API is about. */
const SYNONYMS = [
  'create make new add',
  'update change edit modify set rename',
  'delete remove cancel',
  'search find lookup',
  'me current authenticated',
  'latest newest recent',
  'person user member',
  'repository repo',
  'organization organisation org',
  'configuration config settings',
  'statistics stats metrics',
  'information info details',
].map((group) => group.split(' ').map((word) => stemmer(word)));

const WORD = /\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}|\p{Script=Han}|[\p{Lo}\p{M}]+|\p{N}+/gu;

const QUOTED = /(?<!\p{L})['"“‘][^'"“”‘’]+['"”’](?!\p{L})/gu;
/** `owner/name` or an email address, and neither a date nor a part of a longer path. */
export const SLUG = /(?<![^\s'"(])(?![\d/]+\b(?![/@]))[\w.-]+[/@][\w.-]+(?![\w./-])/g;
const CAPITALISED = /(?<=[\p{L}\d,] )(?!I\b)\p{Lu}[\p{L}\d]*/gu;

const termOf = memoizeText((word) => {
  const lower = word.toLowerCase();
  return STOP_WORDS.has(lower) ? '' : stemmer(IRREGULAR.get(lower) ?? lower);
});

/** The stems of a text's words, with identifiers such as `pullRequest` and `pull_request` split. */
export function termsOf(text: string): string[] {
  return (text.match(WORD) ?? []).map(termOf).filter(Boolean);
}

export function synonymsOf(term: string): string[] {
  return [...new Set(SYNONYMS.filter((group) => group.includes(term)).flat())].filter((other) => other !== term);
}

/** A quoted phrase, `owner/name`, or capitalised words inside a sentence: a thing's name rather than a kind of thing. */
export function namesIn(text: string): string[] {
  return [QUOTED, SLUG, CAPITALISED].flatMap((pattern) => text.match(pattern) ?? []);
}
