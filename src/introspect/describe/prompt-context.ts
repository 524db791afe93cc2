import { variants } from '../../memoize.ts';
import type { Catalog, Operation } from '../catalog.ts';
import { DIALECTS } from '../dialects.ts';
import type { SearchMatch } from '../search/entry.ts';
import { find } from '../search/find.ts';
import { detailFor } from '../search/search-operations.ts';
import { callFor } from '../tables/tables.ts';
import { charsFor, type Detail, LEAN, USUAL, WHOLE, wasCut } from './detail.ts';
import { headingOf, outlineOf, usable } from './overview.ts';

const MAX_HITS = 12;
/** How the budget is split when some API is too large to print in full: small APIs, overviews and search hits. */
const SHARES = { whole: 0.4, outlines: 0.1, hits: 0.5 };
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
): { stable: string; specific: string; operations: Operation[] } {
  const chars = charsFor(tokens);
  const wholes = fullyPrinted(catalogs, chars, writes);
  const large = catalogs.filter((catalog) => !wholes.has(catalog));
  const outline = (catalog: Catalog) =>
    `${outlineOf(catalog, (chars * SHARES.outlines) / large.length, writes)}\nThe likeliest come with the question; search finds the others.`;
  const stable = catalogs.map((catalog) => wholes.get(catalog) ?? outline(catalog)).join('\n\n');
  const room = Math.min(tokens * SHARES.hits, (tokens * (chars - stable.length)) / chars);
  const hits = describeHits(large, question, { tokens: room, writes });
  return {
    stable: withHint(stable, [...wholes.values()].join()),
    specific: hits.text,
    operations: [...[...wholes.keys()].flatMap((catalog) => usable(catalog, writes)), ...hits.operations],
  };
}

/** The signatures of the best matches that fit the budget; empty when nothing matches. */
export function describeHits(
  catalogs: readonly Catalog[],
  text: string,
  { tokens, writes }: ContextOptions,
): { text: string; operations: Operation[] } {
  const chars = charsFor(tokens) - CUT_HINT.length;
  let shown: Shown[] = [];
  let printed = '';
  for (const [rank, match] of find(catalogs, text, { limit: MAX_HITS, writes }).entries()) {
    const usual = detailFor(match, rank);
    for (const detail of [usual, ...[WHOLE, USUAL, LEAN].filter(({ note }) => note < usual.note)]) {
      const tried = [...shown, { match, detail: { ...detail, stems: match.stems } }];
      const attempt = printHits(tried);
      // The best match is always shown, and leaves room for others unless it was asked for by name.
      const limit = match.isExact || rank > 1 ? chars : chars * (0.5 + 0.25 * rank);
      if (attempt.length > limit && !(rank === 0 && detail.note === LEAN.note)) continue;
      [shown, printed] = [tried, attempt];
      break;
    }
  }
  return { text: withHint(printed, printed), operations: shown.map(({ match }) => match.operation) };
}

interface Shown {
  readonly match: SearchMatch;
  readonly detail: Detail;
}

function printHits(hits: readonly Shown[]): string {
  const catalogs = new Set(hits.map(({ match }) => match.catalog));
  return Array.from(catalogs, (catalog) => {
    const own = hits.filter(({ match }) => match.catalog === catalog);
    const lines = DIALECTS[catalog.kind].describer.printMatches(catalog, own, callFor);
    return [`Operations of ${catalog.config.name}:`, ...lines].join('\n');
  }).join('\n\n');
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

function withHint(text: string, signatures: string): string {
  return wasCut(signatures) ? `${text}\n${CUT_HINT}` : text;
}
