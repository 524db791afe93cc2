import { memoizeText, variants } from '../../memoize.ts';
import type { Catalog } from '../catalog.ts';
import type { SearchEntry } from './entry.ts';
import { highest, PAIR_GIVEN } from './rank.ts';
import { indexOf } from './word-index.ts';
import { synonymsOf, termsOf } from './words.ts';

const MOST_LISTS = 10;
/** The score's factor for each word of a list's path that is not the name of its rows, and for each id that it needs. */
const EXTRA_WORD = 0.6;
const NEEDED_ID = 0.8;
const UNPAGED = 0.5;

const found = variants<SearchEntry[]>();

/**
 * The lists that most questions are about, best first. People seldom use the spec's word for them: they ask about
 * revenue, and the API has charges. A list is central when the rest of the API often mentions the kind of thing that it
 * holds, and it pages and has many arguments and columns. Each kind has one list.
 *
 * @param hasPair Whether the question gives an `owner/name`.
 */
export function centralLists(catalog: Catalog, hasPair = false): SearchEntry[] {
  return found(catalog, String(hasPair), () => findCentral(catalog, hasPair));
}

function findCentral(catalog: Catalog, hasPair: boolean): SearchEntry[] {
  const index = indexOf(catalog);
  const mentionsOf = memoizeText((kind) => [...index.matches(kind).values()].reduce((sum, each) => sum + each, 0));
  const best = new Map<string, { entry: SearchEntry; score: number }>();
  for (const entry of index.entries) {
    const { isList, isPaged, takesPair, kinds, subject, needs, weight, text } = entry;
    const kind = isList ? highest([...kinds, ...kinds.flatMap(synonymsOf)], mentionsOf) : undefined;
    if (kind === undefined) continue;
    const richness = Math.log(2 + termsOf(text.inputs).length) * Math.log(4 + termsOf(text.outputs).length);
    const extraWords = subject.filter((stem) => ![kind, ...synonymsOf(kind), ...needs].includes(stem)).length;
    const plainness = EXTRA_WORD ** extraWords * NEEDED_ID ** needs.length;
    const fit = (isPaged ? 1 : UNPAGED) * (hasPair && takesPair ? PAIR_GIVEN : 1);
    const score = Math.sqrt(mentionsOf(kind)) * richness * plainness * fit * weight;
    if (score > (best.get(kind)?.score ?? 0)) best.set(kind, { entry, score });
  }
  return [...best.values()]
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_LISTS)
    .map(({ entry }) => entry);
}
