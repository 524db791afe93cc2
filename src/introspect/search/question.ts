import type { SearchEntry } from './entry.ts';
import type { Matches, WordIndex } from './word-index.ts';
import { namesIn, SLUG, synonymsOf, termsOf } from './words.ts';

const MAX_TERMS = 40;

/** The weight of each kind of evidence, where an exact match of a question's word is 1. */
const WORTH = {
  synonym: 0.6,
  nearWord: 0.5,
  /** A word inside a name, as in "the Open Data project", or one to sort by, seldom says which operation is meant. */
  aside: 0.5,
  /** The question names something, and the entry finds things by text. */
  findsName: 0.5,
};

/** Phrases that say nothing about which operation is meant, such as "top 5" and the "me" of "show me". */
const FRAMING = /(?<=\p{L} )me\b|\btop[ -]\d+|\b(?:number|total|counts?) of\b|\{\w*\}/giu;
/** "by size", "per team". */
const GROUPING = /(?<=\b(?:by|per) )\p{Ll}+/gu;
const ASKING = /^\s*(wh(at|o|en|ere|ich|y)|how|is|are|does|did|list|show|count|get|give|tell|find)\b/i;
const REMOVING = termsOf('delete revoke');

export interface Question {
  readonly clues: readonly Clue[];
  readonly stems: ReadonlySet<string>;
  /** Its stems, with their synonyms. */
  readonly mentions: ReadonlySet<string>;
  /** Whether it seems to name a particular thing, which has to be looked up before its id can be used. */
  readonly namesSomething: boolean;
  /** Whether it gives an `owner/name`. */
  readonly hasPair: boolean;
  /** Whether it is put as a question, which a write seldom answers. */
  readonly asks: boolean;
  /** Whether it speaks of removing something. */
  readonly removes: boolean;
}

interface Clue {
  /** Higher when few entries match, as in IDF. */
  readonly weight: number;
  readonly matches: Matches;
}

export function readQuestion(fullText: string, indexes: readonly WordIndex[]): Question {
  const isKnown = (stem: string) => indexes.some((index) => index.matches(stem).size > 0);
  // "acme/api" is a value, whatever its parts mean elsewhere. In "open/closed", both parts are the API's own words.
  const isValue = (slug: string) => !termsOf(slug).every(isKnown);
  const text = fullText.replace(FRAMING, '').replace(SLUG, (slug) => (isValue(slug) ? '' : slug));
  const names = namesIn(text);
  const ordinary = new Set(termsOf(names.reduce((rest, name) => rest.replace(name, ' '), text.replace(GROUPING, ''))));
  const stems = [...new Set(termsOf(text))].slice(0, MAX_TERMS);
  const size = indexes.reduce((sum, { entries }) => sum + entries.length, 0);

  function clue(sources: readonly Scaled[], worth: number): Clue {
    const matches = strongest(sources);
    let spread = 0;
    for (const strength of matches.values()) spread += strength;
    return { matches, weight: worth * Math.log(1 + size / (1 + spread)) };
  }

  const clues = stems.map((stem) =>
    ordinary.has(stem) ? clue(withRelatives(stem, indexes), 1) : clue(matchesOf(stem, indexes), WORTH.aside),
  );
  if (names.length > 0) {
    const finders = indexes.map((index) => ({ matches: index.finders, scale: 1 }));
    clues.push(clue(finders, WORTH.findsName));
  }

  const mentions = new Set([...stems, ...[...ordinary].flatMap(synonymsOf)]);
  return {
    clues,
    stems: new Set(stems),
    mentions,
    namesSomething: names.length > 0,
    hasPair: fullText.match(SLUG)?.some((slug) => slug.includes('/') && isValue(slug)) ?? false,
    asks: ASKING.test(text),
    removes: REMOVING.some((stem) => mentions.has(stem)),
  };
}

interface Scaled {
  readonly matches: Matches;
  readonly scale: number;
}

function withRelatives(stem: string, indexes: readonly WordIndex[]): Scaled[] {
  const exact = matchesOf(stem, indexes);
  const isUnknown = exact.every(({ matches }) => matches.size === 0) && /^\D{4,30}$/.test(stem);
  const near = isUnknown ? indexes.flatMap((index) => index.nearMatches(stem)) : [];
  return [
    ...exact,
    ...near.map((matches) => ({ matches, scale: WORTH.nearWord })),
    ...synonymsOf(stem).flatMap((synonym) => matchesOf(synonym, indexes, WORTH.synonym)),
  ];
}

function matchesOf(stem: string, indexes: readonly WordIndex[], scale = 1): Scaled[] {
  return indexes.map((index) => ({ matches: index.matches(stem), scale }));
}

function strongest(sources: readonly Scaled[]): Matches {
  const [only, other] = sources.filter(({ matches }) => matches.size > 0);
  if (only?.scale === 1 && !other) return only.matches;
  const all = new Map<SearchEntry, number>();
  for (const { matches, scale } of sources) {
    matches.forEach((strength, entry) => {
      if (strength * scale > (all.get(entry) ?? 0)) all.set(entry, strength * scale);
    });
  }
  return all;
}
