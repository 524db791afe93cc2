import type { Catalog, Operation } from '../catalog.ts';
import { routesOf, tablesNamed } from '../tables/tables.ts';
import type { SearchEntry } from './entry.ts';
import { canonical, indexOf } from './word-index.ts';

const MAX_NAMES = 40;
const NAME = /(?:\b(?:GET|POST|PUT|PATCH|DELETE|QUERY) +)?[^\s,;]+/g;
const CALL_ARGUMENTS = /\([^()]*:=[^()]*\)/g;
/** What an ordinary word does not have. */
const PUNCTUATED = /\/.|\w[_.]\w|\p{Ll}\p{Lu}/u;

interface NamedEntry {
  readonly entry: SearchEntry;
  /** False for a table whose name is an ordinary word, and so may have been meant as a keyword. */
  readonly isExact: boolean;
}

/**
 * The entries that a text names, and the rest of the text. A name is a path, a table, an operationId, a root field, a
 * type or `Type.field`. An ordinary word counts only in a text that holds nothing but names.
 */
export function readNames(catalogs: readonly Catalog[], text: string, writes: boolean) {
  const isAllowed = ({ operation }: SearchEntry) => writes || operation.access === 'read';
  const whole = catalogs.flatMap((catalog) => indexOf(catalog).named(text) ?? []).filter(isAllowed);
  const words = whole.length > 0 ? [text] : (text.replace(CALL_ARGUMENTS, '').match(NAME) ?? []);
  const lookups = words.map((word, at) => {
    const name = word.replace(/["'`]|\?.*|\.$/g, '');
    const isLookedUp = at < MAX_NAMES && !isPrefix(name);
    const own = isLookedUp ? catalogs.flatMap((catalog) => entriesNamed(catalog, name)).filter(isAllowed) : [];
    return { word, entries: whole.length > 0 ? whole : own, isPunctuated: PUNCTUATED.test(name) };
  });
  const isList = lookups.every(({ entries, isPunctuated }) => entries.length > 0 || isPunctuated);
  const named: NamedEntry[] = lookups
    .filter(({ isPunctuated }) => isList || isPunctuated)
    .flatMap(({ entries, isPunctuated }) =>
      entries.map((entry) => ({ entry, isExact: isPunctuated || whole.length > 0 })),
    );
  const rest = lookups.filter(
    ({ word, entries, isPunctuated }) => !(isPunctuated && entries.length > 0) && !isPrefix(word),
  );
  return { named, rest: rest.map(({ word }) => word).join(' ') };
}

/** Whether a word asks for a branch of the map, as `orders/*` does and the `*` of SQL or Markdown does not. */
export function isPrefix(word: string): boolean {
  return /^[^*]+\*$/.test(word);
}

function entriesNamed(catalog: Catalog, name: string): SearchEntry[] {
  const index = indexOf(catalog);
  const prefix = `${catalog.config.name}.`;
  const own = name.startsWith(prefix) ? name.slice(prefix.length) : name;
  const entry = index.named(name) ?? index.named(own);
  if (entry) return [entry];
  const operations = operationsOfTable(catalog, own.replace(/^GET +/, ''));
  return operations.flatMap((operation) => index.named(operation.id) ?? []);
}

/** A path may lack its prefix or its variables, as a table's name does. Where it has them, they pick the route. */
function operationsOfTable(catalog: Catalog, name: string): Operation[] {
  const words = name.replace(/\{[^{}]*\}/g, '').match(/[\p{L}\p{N}_]+/gu) ?? [];
  const routes = tablesNamed(catalog, words.join('_')).flatMap(routesOf);
  const operations = routes.toSorted((a, b) => Number(a.isItem) - Number(b.isItem)).map(({ operation }) => operation);
  const exact = name.includes('/') ? operations.filter(({ id }) => canonical(id).endsWith(canonical(name))) : [];
  return exact.length > 0 ? exact : operations;
}
