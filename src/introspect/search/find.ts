import type { Catalog, Operation } from '../catalog.ts';
import type { FieldRoute } from '../graphql/routes.ts';
import { centralLists } from './central-lists.ts';
import type { SearchEntry, SearchMatch } from './entry.ts';
import { readNames } from './exact-names.ts';
import { readQuestion } from './question.ts';
import { highest, rank } from './rank.ts';
import { indexOf } from './word-index.ts';
import { termsOf } from './words.ts';

const MAX_CHARS = 2000;
const MAX_CENTRAL = 10;
const ROUTES_PER_HIT = 3;

export interface FindOptions {
  readonly limit: number;
  /** Whether allowlisted writes are found too. */
  readonly writes: boolean;
}

/** The operations that a text names, and then those that the rest of it calls for, best first. */
export function find(catalogs: readonly Catalog[], text: string, { limit, writes }: FindOptions): SearchMatch[] {
  const { named, rest } = readNames(catalogs, text.slice(0, MAX_CHARS), writes);
  const question = readQuestion(rest, catalogs.map(indexOf));
  const { stems } = question;
  const found = new Map<Operation, SearchMatch>();

  function add(entry: SearchEntry, isNamed: boolean, isExact: boolean): void {
    const route = bestRoute(entry, stems);
    const operation = route?.operation ?? entry.operation;
    const known = found.get(operation) ?? { catalog: entry.catalog, operation, routes: [], isNamed, isExact, stems };
    if (!route) found.set(operation, known);
    else if (known.routes.includes(route)) return;
    else if (isNamed || (!known.isExact && known.routes.length < ROUTES_PER_HIT)) {
      found.set(operation, { ...known, routes: [...known.routes, route] });
    }
  }

  for (const { entry, isExact } of named) if (found.size < limit) add(entry, true, isExact);
  let seen = 0;
  for (const entry of rank(question, writes)) {
    if (found.size >= limit || seen++ >= limit * 2) break;
    add(entry, false, false);
  }
  return [...found.values()];
}

/** The APIs' central lists, taking turns, with the API of the best hit first. One that is among the hits is that hit. */
export function centralMatches(
  catalogs: readonly Catalog[],
  hits: readonly SearchMatch[],
  text: string,
): SearchMatch[] {
  const { stems, hasPair } = readQuestion(text.slice(0, MAX_CHARS), catalogs.map(indexOf));
  // An API that no hit is in is seldom the one meant.
  const likely = hits.length > 0 ? [...new Set(hits.map(({ catalog }) => catalog))] : catalogs;
  return likely
    .flatMap((catalog) => centralLists(catalog, hasPair).map((entry, place) => ({ entry, place })))
    .sort((a, b) => a.place - b.place)
    .slice(0, MAX_CENTRAL)
    .map(({ entry: { catalog, operation, routes: all } }) => {
      const routes = all.slice(0, 1);
      const hit = hits.find(
        (each) => each.operation === operation && routes.every((route) => each.routes.includes(route)),
      );
      return hit ?? { catalog, operation, routes, isNamed: false, isExact: false, stems };
    });
}

/** The route whose own fields the question mentions, where that is not much longer than the shortest. */
function bestRoute({ routes }: SearchEntry, stems: ReadonlySet<string>): FieldRoute | undefined {
  return highest(routes, ({ hops, cost }) => {
    const words = new Set(hops.flatMap(({ field }) => termsOf(field.name === 'viewer' ? 'me' : field.name)));
    return 2 * [...words].filter((word) => stems.has(word)).length - cost;
  });
}
