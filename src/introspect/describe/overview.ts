import { variants } from '../../memoize.ts';
import type { Catalog, Operation } from '../catalog.ts';
import { DIALECTS } from '../dialects.ts';
import { centralLists } from '../search/central-lists.ts';
import { isPrefix } from '../search/exact-names.ts';
import { callFor, requiredOf, routeFor, tableFor } from '../tables/tables.ts';
import { charsFor, more } from './detail.ts';
import { printTree, type TreePath } from './path-tree.ts';
import { brief, firstSentence } from './shorten-text.ts';

const SUMMARY_CHARS = 80;
const SEPARATOR_CHARS = 2;
/** The least of a map's room that is kept for operations that are not tables, such as writes. */
const OTHERS_SHARE = 0.25;
const MIN_LINE_CHARS = 20;
/** With less room than this for each API, they are only named. */
const MIN_MAP_CHARS = 80;
const NOTATION = `In a map, a(b c) is a/b and a/c, and a[b] is a and a/b. {x} and ?x are required arguments. \
A GET or query is a table, named by its fixed segments with _ for all punctuation: a/{x}/b-c?y is a_b_c(x := 1, y := 2). \
For columns and other arguments, search for paths or tables, several at once.`;
const FOLDED = '…N stands for N operations: search for a prefix and *, such as a/*, to see them.';

const printedMaps = variants<string>();

/** The map of every API, with how to read it. */
export function overview(catalogs: readonly Catalog[], tokens: number, writes = false): string {
  return printMaps(catalogs, charsFor(tokens), (catalog, chars) =>
    printedMaps(catalog, `${chars} ${writes}`, () => mapOf(catalog, usable(catalog, writes), chars)),
  );
}

/** The part of the map that each word ending in `*` asks for, such as `repos/{owner}/{repo}/actions/*` or `issue*`. */
export function branchesOf(catalogs: readonly Catalog[], text: string, tokens: number, writes: boolean): string {
  const prefixes = text.split(/[\s,]+/).flatMap((word) => (isPrefix(word) ? [wordsOf(word)] : []));
  if (prefixes.length === 0) return '';
  const below = (catalog: Catalog) =>
    usable(catalog, writes).filter((operation) => {
      const path = wordsOf(DIALECTS[catalog.kind].describer.placeOf(operation).segments.join('/'));
      const names = [path, wordsOf(tableFor(catalog, operation)?.name ?? path)];
      const qualified = names.map((name) => `${wordsOf(catalog.config.name)}_${name}`);
      return prefixes.some((prefix) => [...names, ...qualified].some((name) => `${name}_`.startsWith(prefix)));
    });
  const found = new Map(catalogs.map((catalog) => [catalog, below(catalog)]));
  return printMaps(
    catalogs.filter((catalog) => found.get(catalog)?.length),
    charsFor(tokens),
    (catalog, chars) => mapOf(catalog, found.get(catalog) ?? [], chars),
  );
}

export function headingOf({ config, kind, description }: Catalog): string {
  return `API ${config.name} (${DIALECTS[kind].label})${description && `: ${description}`}`;
}

export function usable({ operations }: Catalog, writes: boolean): Operation[] {
  return operations.filter(({ access }) => access === 'read' || (writes && access === 'write'));
}

/** Prints a map of each API, and explains the notation that they use. */
function printMaps(catalogs: readonly Catalog[], chars: number, print: (catalog: Catalog, chars: number) => string) {
  if (catalogs.length === 0) return '';
  const room = chars - NOTATION.length - FOLDED.length;
  if (room < catalogs.length * MIN_MAP_CHARS) return namesOf(catalogs, chars);
  const text = shareOut(catalogs, room, ({ operations }) => operations.length, print).join('\n\n');
  const notes = [/^\d+ operations:\n\w+: /m.test(text) && NOTATION, /…\d/.test(text) && FOLDED]
    .filter(Boolean)
    .join(' ');
  return [text, notes].filter(Boolean).join('\n');
}

/** Prints each item within an even share of the room. What a small one does not need goes to the larger ones. */
function shareOut<T>(
  items: readonly T[],
  chars: number,
  sizeOf: (item: T) => number,
  print: (item: T, chars: number) => string,
): string[] {
  const printed = new Map<T, string>();
  let room = chars;
  for (const item of items.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const text = print(item, Math.floor(room / (items.length - printed.size)) - SEPARATOR_CHARS);
    printed.set(item, text);
    room -= text.length + SEPARATOR_CHARS;
  }
  return items.map((item) => printed.get(item) ?? '');
}

function namesOf(catalogs: readonly Catalog[], chars: number): string {
  const hint = "Search for an API's name and .* to see its operations.";
  let room = chars - hint.length - 'APIs: …9999 more. '.length;
  const names = catalogs
    .map(({ config }) => config.name)
    .filter((name) => {
      room -= name.length + 2;
      return room >= 0;
    });
  return `APIs: ${[...names, ...more(catalogs.length - names.length)].join(', ')}. ${hint}`;
}

/** A line for each operation where there is plenty of room, and otherwise a tree for each method. */
function mapOf(catalog: Catalog, operations: readonly Operation[], chars: number): string {
  const head = `${brief(headingOf(catalog), Math.max(chars / 4, MIN_MAP_CHARS / 2))}\n${operations.length} operations:`;
  const room = chars - head.length;
  if (operations.length * MIN_LINE_CHARS <= room / 2) {
    const list = operations.map((operation) => lineOf(catalog, operation)).join('\n');
    if (list.length <= room / 2) return `${head}\n${list}`;
  }

  const isTable = (operation: Operation) => tableFor(catalog, operation) !== undefined;
  const tables = pathsByGroup(catalog, operations.filter(isTable));
  const others = pathsByGroup(
    catalog,
    operations.filter((operation) => !isTable(operation)),
  );
  const spare = room - printTrees(tables, Infinity).join('\n').length - SEPARATOR_CHARS;
  const rest = printTrees(others, Math.max(spare, room * OTHERS_SHARE));
  return [head, ...printTrees(tables, room - rest.join('\n').length), ...rest].join('\n');
}

function printTrees(groups: ReadonlyMap<string, readonly TreePath[]>, chars: number): string[] {
  return shareOut(
    [...groups],
    chars,
    ([, paths]) => paths.length,
    ([group, paths], room) => `${group}: ${printTree(paths, room - `${group}: `.length)}`,
  );
}

function lineOf(catalog: Catalog, operation: Operation): string {
  const name = [callFor(catalog, operation), operation.id].filter(Boolean).join(' = ');
  const summary = firstSentence(operation.summary, SUMMARY_CHARS);
  return `${name}${operation.access === 'write' ? ' (writes)' : ''}${summary && ` - ${summary}`}`;
}

function pathsByGroup(catalog: Catalog, operations: readonly Operation[]): Map<string, TreePath[]> {
  const central = new Set(centralLists(catalog).map(({ operation }) => operation));
  const groups = new Map<string, TreePath[]>();
  for (const operation of operations) {
    const { group, segments } = DIALECTS[catalog.kind].describer.placeOf(operation);
    const route = routeFor(catalog, operation);
    const required = (route ? requiredOf(route) : []).filter(({ name }) => !operation.id.includes(`{${name}}`));
    if (!groups.has(group)) groups.set(group, []);
    const suffix = required.map(({ name }) => `?${name}`).join('');
    groups.get(group)?.push({ segments, suffix, isCentral: central.has(operation) });
  }
  return groups;
}

/** A path or a table's name, without its variables and with `_` for all punctuation. */
function wordsOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/\{[^{}]*\}|[*"]/g, '')
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .replace(/^_/, '');
}
