import { sqlName } from '../../rows/sql-text.ts';
import type { Catalog, Operation } from '../catalog.ts';
import { find } from '../search/find.ts';
import { isIdentifier, nounOf } from '../search/nouns.ts';
import { termsOf } from '../search/words.ts';
import type { Route } from '../tables/route.ts';
import {
  type ApiTable,
  qualifiedName,
  requiredOf,
  routeFor,
  routesOf,
  tableFor,
  tablesNamed,
  tablesOf,
} from '../tables/tables.ts';
import { describeColumns } from './columns.ts';
import { charsFor, type Detail, LEAN, USUAL, WHOLE } from './detail.ts';
import { firstSentence } from './shorten-text.ts';

const MOST_HITS = 12;
const MIN_TABLE_CHARS = 60;
const SUMMARY_CHARS = 80;

/** The parts of a CREATE TABLE statement. */
export interface TableDefinition {
  readonly operation: Operation;
  readonly name: string;
  readonly columns: readonly string[];
  readonly about: string;
  /** How to give its required arguments, if it has any. */
  readonly usage?: string;
}

/** One line of SQL. `seen` is what earlier reads showed: columns where the spec declares none, and notes on fields. */
export function createTable(
  { name, columns: declared, about, usage }: TableDefinition,
  seen?: { readonly columns: readonly string[]; readonly fields: readonly string[] },
): string {
  const columns = seen?.columns.length ? seen.columns : declared;
  const remarks = [
    about,
    columns.length === 0 && 'Its columns are not declared',
    usage && `Always ${usage}`,
    seen?.fields.length && `Seen ${seen.fields.join('; ')}`,
  ]
    .filter(Boolean)
    .join('. ');
  return `CREATE TABLE ${name} (${columns.join(', ')});${remarks && ` -- ${remarks}`}`;
}

/** The tables for a prompt: all of them if they fit the budget, and otherwise those that the question calls for. */
export function describeTables(catalogs: readonly Catalog[], question: string, tokens: number): TableDefinition[] {
  const chars = charsFor(tokens);
  const all = catalogs.flatMap(tablesOf);
  const define = (table: ApiTable, route: Route, detail: Detail) => defineTable(table, route, detail, catalogs);
  if (all.length * MIN_TABLE_CHARS <= chars) {
    const whole = all.flatMap((table) => shownRoutes(table, all).map((route) => define(table, route, WHOLE)));
    if (whole.map((table) => createTable(table)).join('\n').length <= chars) return whole;
  }

  const shown = new Map<Route, TableDefinition>();
  let room = chars;
  for (const [rank, { catalog, operation, stems }] of find(catalogs, question, {
    limit: MOST_HITS,
    writes: false,
  }).entries()) {
    const table = tableFor(catalog, operation);
    const route = routeFor(catalog, operation);
    if (!table || !route) continue;
    const definition = define(table, route, { ...(rank < 4 ? USUAL : LEAN), stems });
    room -= createTable(definition).length;
    if (room >= 0 || shown.size === 0) shown.set(route, definition);
  }
  return [...shown.values()];
}

/** A route that only looks up a row of a list is left out, since `WHERE id = 7` on the list reaches it. */
function shownRoutes(table: ApiTable, all: readonly ApiTable[]): Route[] {
  const isBesideList = ({ operation }: Route) =>
    all.some((other) => other.operations.includes(operation) && routesOf(other).some(({ isItem }) => !isItem));
  return routesOf(table).filter((route) => !route.isItem || !isBesideList(route));
}

function defineTable(table: ApiTable, route: Route, detail: Detail, catalogs: readonly Catalog[]): TableDefinition {
  const isUnique = catalogs.flatMap((catalog) => tablesNamed(catalog, table.name)).length === 1;
  const name = isUnique ? sqlName(table.name) : qualifiedName(table);
  const columns = describeColumns(route.row, table.catalog.config, detail, 'sql').map(
    (column) => column + referenceOf(column.split(' ')[0] ?? '', catalogs),
  );
  const required = requiredOf(route);
  // A required argument that a column stands for needs no special syntax, which small models get wrong.
  const keys = required.flatMap(({ selectsBy }) => [...(route.columns?.keys() ?? [])].find(selectsBy) ?? []);
  const call = `${name}(${required.map((argument) => `${sqlName(argument.name)} := ...`).join(', ')})`;
  const usage = keys.length === required.length ? `filter or join it on ${keys.join(' and ')}` : `write it as ${call}`;
  const about = firstSentence(route.operation.summary, SUMMARY_CHARS).replace(/\.$/, '');
  return { operation: route.operation, name, columns, about, usage: required.length > 0 ? usage : undefined };
}

/** Says that `author_id` holds the ids of `authors`, where just one table has that name. Small models join by this. */
function referenceOf(column: string, catalogs: readonly Catalog[]): string {
  const noun = isIdentifier(column) && !column.endsWith('s') ? nounOf(column) : undefined;
  const lists =
    noun === undefined ? [] : catalogs.flatMap(tablesOf).filter(({ name }) => termsOf(name).join() === noun);
  const [table, other] = lists.filter((each) =>
    routesOf(each).some(({ isItem, columns }) => !isItem && columns?.has('id')),
  );
  return table && !other ? ` REFERENCES ${sqlName(table.name)}(id)` : '';
}
