import type { Catalog, Operation } from '../catalog.ts';
import { DIALECTS } from '../dialects.ts';
import type { SearchMatch } from '../search/entry.ts';
import { termsOf } from '../search/words.ts';
import { callFor } from '../tables/tables.ts';
import { type Detail, FULL, LEAN, USUAL, WHOLE, wasCut } from './detail.ts';

/** How much of the room goes to showing many operations briefly. The rest goes to more detail for the first ones. */
const BREADTH = 0.8;
/** The most of the room that one operation takes, unless it was asked for by name. */
const MAX_SHARE = 0.3;
/** An operation of this length is never too long, however little room there is. */
const SHORT_CHARS = 1000;

/** What a model has been shown: the text of each signature, and under an API's name that of an API shown whole. */
export type Shown = ReadonlyMap<string, string>;

interface Signature {
  readonly match: SearchMatch;
  readonly detail: Detail;
}

export interface Signatures {
  readonly text: string;
  readonly operations: Operation[];
  readonly shown: Shown;
}

/** The signatures of as many matches as fit, in their order. The first is always shown. */
export function printSignatures(matches: readonly SearchMatch[], chars: number): Signatures {
  const longest = Math.max(chars * MAX_SHARE, SHORT_CHARS);
  const isModest = (signature: Signature) => print([signature]).length <= Math.min(longest, chars);
  let chosen: Signature[] = [];
  for (const [rank, match] of matches.entries()) {
    const usual = signatureOf(match, USUAL);
    const tried = [...chosen, rank === 0 && !match.isNamed && isModest(usual) ? usual : signatureOf(match, LEAN)];
    if (rank === 0 || print(tried).length <= chars * (match.isNamed ? 1 : BREADTH)) chosen = tried;
  }

  const named = matches.filter(({ isNamed }) => isNamed);
  const upgrades = [
    ...[USUAL, WHOLE, FULL].flatMap((detail) => named.map((match) => signatureOf(match, detail))),
    ...matches.filter(({ isNamed }) => !isNamed).map((match) => signatureOf(match, USUAL)),
  ];
  for (const fuller of upgrades) {
    const at = chosen.findIndex(({ match }) => match === fuller.match);
    if (at < 0 || (!fuller.match.isNamed && !isModest(fuller))) continue;
    if (print(chosen.with(at, fuller)).length <= chars) chosen = chosen.with(at, fuller);
  }
  return {
    text: print(chosen),
    operations: [...new Set(chosen.map(({ match }) => match.operation))],
    shown: new Map(chosen.map((each) => [keyOf(each.match), print([each])])),
  };
}

/** Whether the model has seen a signature, and showing it again would add nothing that was asked for. */
export function isRepeat(match: SearchMatch, shown: Shown, chars: number): boolean {
  const before = shown.get(keyOf(match)) ?? shown.get(match.catalog.config.name);
  if (before === undefined) return false;
  const known = new Set(namesIn(before));
  const { text } = printSignatures([match], chars);
  // The first line is the heading.
  const added = namesIn(text.slice(text.indexOf('\n'))).filter((name) => !known.has(name));
  // Of an operation that was not cut, only descriptions can be new, and a GraphQL excerpt has none worth repeating.
  if (!wasCut(before) && (!match.isNamed || match.routes.length > 0)) return true;
  return !added.some((name) => match.isNamed || termsOf(name).some((stem) => match.stems.has(stem)));
}

function namesIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** One GraphQL root field leads to many things, so its routes are part of the key. */
function keyOf({ operation, routes }: SearchMatch): string {
  const fields = routes.map(({ hops }) => hops.map(({ field }) => field.name).join('.'));
  return [operation.api, operation.id, ...fields].join(' ');
}

function signatureOf(match: SearchMatch, detail: Detail): Signature {
  return { match, detail: { ...detail, stems: match.stems } };
}

function print(signatures: readonly Signature[]): string {
  const catalogs = new Set<Catalog>(signatures.map(({ match }) => match.catalog));
  return Array.from(catalogs, (catalog) => {
    const own = signatures.filter(({ match }) => match.catalog === catalog);
    const lines = DIALECTS[catalog.kind].describer.printMatches(catalog, own, callFor);
    return [`Operations of ${catalog.config.name}:`, ...lines].join('\n');
  }).join('\n\n');
}
