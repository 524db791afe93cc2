import SearchableMap from 'minisearch/SearchableMap';
import { lazy, memoize } from '../../memoize.ts';
import type { Catalog } from '../catalog.ts';
import { DIALECTS } from '../dialects.ts';
import type { EntryText, SearchEntry } from './entry.ts';
import { termsOf } from './words.ts';

/** How much a match in each part of an entry says about it. */
const WEIGHTS: Record<keyof EntryText, number> = { title: 1, about: 0.5, inputs: 0.3, outputs: 0.6 };
/** The weight of a match between a word and the kind of thing that an entry returns. */
const RETURNS = 0.7;
const MAX_NEAR_WORDS = 20;
const NONE: Matches = new Map();

/** How well each of some entries fits, from 0 to 1. */
export type Matches = ReadonlyMap<SearchEntry, number>;

export interface WordIndex {
  readonly entries: readonly SearchEntry[];
  /** Finds an entry by its exact name: `get /orders/{id}`, an operationId, a root field, a type or `Type.field`. */
  named(text: string): SearchEntry | undefined;
  matches(stem: string): Matches;
  /** The matches of each word that starts with the stem, or that differs from it by a typo. */
  nearMatches(stem: string): Matches[];
  /** The entries that return a kind of thing. */
  suppliers(noun: string): Matches;
  /** The entries that take a free-text search argument. */
  readonly finders: Matches;
}

/** Built on a catalog's first search. */
export const indexOf = memoize((catalog: Catalog): WordIndex => {
  const entries = DIALECTS[catalog.kind].searchEntries(catalog);
  const names = new Map(entries.toReversed().flatMap((entry) => entry.names.map((name) => [canonical(name), entry])));
  const suppliers = new Map<string, Map<SearchEntry, number>>();
  for (const entry of entries) {
    for (const [noun, strength] of entry.yields) {
      suppliers.set(noun, (suppliers.get(noun) ?? new Map<SearchEntry, number>()).set(entry, strength));
    }
  }

  const words = matchesByWord(entries);
  const dictionary = lazy(() => SearchableMap.from(words));

  return {
    entries,
    named: (text) => names.get(canonical(text.replace(/^(POST|PUT|PATCH|DELETE) +\/?/, '$1 /'))),
    matches: (stem) => words.get(stem) ?? NONE,
    nearMatches(stem) {
      const slips = Array.from(
        dictionary()
          .fuzzyGet(stem, Math.round(stem.length / 5))
          .values(),
        ([found]) => found,
      );
      return [...dictionary().atPrefix(stem).values(), ...slips].slice(0, MAX_NEAR_WORDS);
    },
    suppliers: (noun) => suppliers.get(noun) ?? NONE,
    finders: new Map(entries.filter(({ findsByText }) => findsByText).map((entry) => [entry, 1])),
  };
});

/** Maps each stem to its entries. A word's rarity is weighed later, across all the APIs that a caller may search. */
function matchesByWord(entries: readonly SearchEntry[]): Map<string, Matches> {
  const words = new Map<string, Map<SearchEntry, number>>();
  function add(stem: string, entry: SearchEntry, strength: number): void {
    const matches = words.get(stem) ?? new Map<SearchEntry, number>();
    words.set(stem, matches.set(entry, 1 - (1 - strength) * (1 - (matches.get(entry) ?? 0))));
  }

  for (const part of Object.keys(WEIGHTS) as (keyof EntryText)[]) {
    const texts = entries.map((entry) => ({ entry, stems: new Set(termsOf(entry.text[part])) }));
    const usualSize = texts.reduce((sum, { stems }) => sum + stems.size, 0) / texts.length;
    for (const { entry, stems } of texts) {
      // A word counts for less in a long text.
      const focus = 0.3 + 0.7 / (1 + (0.5 * stems.size) / usualSize);
      for (const stem of stems) add(stem, entry, WEIGHTS[part] * focus);
    }
  }
  for (const entry of entries) {
    for (const [noun, strength] of entry.yields) if (!entry.needs.includes(noun)) add(noun, entry, RETURNS * strength);
  }
  return words;
}

/** One spelling for all the ways to write a path. Any other name is left as it is. */
export function canonical(name: string): string {
  const trimmed = name.trim();
  if (!trimmed.includes('/')) return trimmed;
  return trimmed
    .toLowerCase()
    .replace(/\{[^{}]*\}/g, '{}')
    .replace(/^(\w+ +)?\/?/, '$1/')
    .replace(/^get\s+|(?<=.)(\/|\.json)$/g, '');
}
