import { variants } from '../../memoize.ts';
import type { Catalog, Operation } from '../catalog.ts';
import { DIALECTS } from '../dialects.ts';
import type { SearchMatch } from '../search/entry.ts';
import { centralMatches, find } from '../search/find.ts';
import { callFor } from '../tables/tables.ts';
import { charsFor, wasCut } from './detail.ts';
import { branchesOf, headingOf, overview, usable } from './overview.ts';
import { isRepeat, printSignatures, type Shown, type Signatures } from './signatures.ts';

const MAX_HITS = 12;
/** How many of the best matches come before the first central list. After them, the two take turns. */
const LEADING_HITS = 2;
/** A search says which of this many best matches it left out as repeats. */
const MAX_REPEATS = 5;
/** When some API is too large to print in full: the most of the budget for small APIs, and of the rest for maps. */
const SHARES = { whole: 0.4, maps: 2 / 3 };
const MIN_OPERATION_CHARS = 40;
const CUT_HINT = 'Where "…N more" hides something that you need, search for the exact operation, type or Type.field.';

const printedWhole = variants<string | undefined>();

interface ContextOptions {
  readonly tokens: number;
  readonly writes: boolean;
}

/**
 * What a model needs to plan. `stable` is the same for every question, so that a provider can cache it.
 * `operations` are those whose signatures it shows.
 */
export function describeForModel(
  catalogs: readonly Catalog[],
  question: string,
  { tokens, writes }: ContextOptions,
): { stable: string; specific: string; operations: Operation[]; shown: Shown } {
  const chars = charsFor(tokens);
  const wholes = fullyPrinted(catalogs, chars, writes);
  const large = catalogs.filter((catalog) => !wholes.has(catalog));
  const small = withHint(catalogs.flatMap((catalog) => wholes.get(catalog) ?? []).join('\n\n'));
  const maps = overview(large, tokens * (1 - small.length / chars) * SHARES.maps, writes);
  const stable = [small, maps].filter(Boolean).join('\n\n');

  const matches = likelyMatches(large, question, writes);
  const { text, operations, shown } = printSignatures(matches, chars - stable.length - CUT_HINT.length);
  return {
    stable,
    specific: withHint(text),
    operations: [...[...wholes.keys()].flatMap((catalog) => usable(catalog, writes)), ...operations],
    shown: new Map([...Array.from(wholes, ([{ config }, whole]) => [config.name, whole] as const), ...shown]),
  };
}

/** What the model's `search` shows, leaving out what it has `seen`. The text is empty when nothing matches. */
export function describeHits(
  catalogs: readonly Catalog[],
  text: string,
  { tokens, writes }: ContextOptions,
  seen: Shown = new Map(),
): Signatures & { readonly named: Operation[] } {
  const matches = find(catalogs, text, { limit: 2 * MAX_HITS, writes });
  const branches = branchesOf(catalogs, text, matches.length > 0 ? tokens / 2 : tokens, writes);
  const chars = charsFor(tokens) - branches.length - CUT_HINT.length;
  const repeats = matches.filter((match) => isRepeat(match, seen, chars));
  const fresh = matches.filter(
    (match, at) => !repeats.includes(match) && (match.isNamed || at < MAX_HITS + repeats.length),
  );
  const printed = printSignatures(fresh, chars);
  const unfitted = fresh.filter(({ isNamed, operation }) => isNamed && !printed.operations.includes(operation));
  const parts = [
    branches,
    withHint(printed.text),
    listOf(
      'Already shown',
      repeats.filter((match) => match.isNamed || matches.indexOf(match) < MAX_REPEATS),
    ),
    listOf('No room, so search again for', unfitted),
  ];
  const named = matches.flatMap(({ isNamed, operation }) => (isNamed ? [operation] : []));
  return { ...printed, named, text: parts.filter(Boolean).join('\n'), shown: new Map([...seen, ...printed.shown]) };
}

/** The best matches for a question, and the central lists, most wanted first. */
function likelyMatches(catalogs: readonly Catalog[], question: string, writes: boolean): SearchMatch[] {
  const hits = find(catalogs, question, { limit: MAX_HITS, writes });
  const central = centralMatches(catalogs, hits, question);
  const later = hits.slice(LEADING_HITS);
  const turns = Array.from({ length: Math.max(later.length, central.length) }, (_, at) => [central[at], later[at]]);
  const all = new Set([...hits.slice(0, LEADING_HITS), ...turns.flat().filter((match) => match !== undefined)]);
  // A name in a question, unlike one in a search, is no request to see all of that operation.
  return Array.from(all, (match) => ({ ...match, isNamed: false }));
}

function listOf(label: string, matches: readonly SearchMatch[]): string {
  return matches.length > 0 ? `${label}: ${matches.map(({ operation }) => operation.id).join(', ')}` : '';
}

/** The text of the APIs that are printed in full: all of them if they fit, or else the smallest, within their share. */
function fullyPrinted(catalogs: readonly Catalog[], chars: number, writes: boolean): Map<Catalog, string> {
  const texts = catalogs.flatMap((catalog) => {
    const text = printedWhole(catalog, `${chars} ${writes}`, () => printWhole(catalog, chars, writes));
    return text === undefined ? [] : [[catalog, text] as const];
  });
  const total = texts.reduce((sum, [, text]) => sum + text.length, 0);
  let room = texts.length === catalogs.length && total <= chars ? chars : chars * SHARES.whole;
  return new Map(
    texts
      .sort(([, a], [, b]) => a.length - b.length)
      .filter(([, text]) => {
        room -= text.length;
        return room >= 0;
      }),
  );
}

function printWhole(catalog: Catalog, chars: number, writes: boolean): string | undefined {
  const operations = usable(catalog, writes);
  if (operations.length * MIN_OPERATION_CHARS > chars) return undefined;
  const lines = DIALECTS[catalog.kind].describer.printAll(catalog, operations, chars, callFor);
  return lines && [headingOf(catalog), ...lines].join('\n');
}

function withHint(signatures: string): string {
  return wasCut(signatures) ? `${signatures}\n${CUT_HINT}` : signatures;
}
