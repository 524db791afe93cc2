import { isSecretName } from '../config/secrets.ts';
import { digest } from '../digest.ts';
import { tableFor } from '../introspect/tables/tables.ts';
import { isList, isObject, type Json, type JsonObject } from '../json.ts';
import type { CheckedStep } from '../plan/check/checked-plan.ts';
import type { TableData } from '../plan/run/assemble-table.ts';
import { unwrapRows } from '../plan/run/unwrap-rows.ts';
import type { Step } from '../sources/step.ts';
import type { FetchedRows } from './build-profile.ts';

const MOST_INPUTS = 30;

/** One step's read of one operation. */
export interface Read {
  readonly operation: string;
  /** Equal for equal requests. */
  readonly request: string;
  readonly count: number;
  /** The fields that the request selects, where it chooses them. */
  readonly selected: readonly string[];
  /** Put off until it is known that the rows are wanted. */
  rows(): Omit<FetchedRows, 'holdsSecret'>;
}

/** What a step fetched, or undefined where its rows must not go into the operation's profile. */
export function readOf(checked: CheckedStep, data: TableData, params: JsonObject): Read | undefined {
  const { step } = checked;
  const { source, table, count } = data;
  if (checked.writes || count === 0 || data.wholeAround || reshapesRows(step)) return undefined;
  const used = [...source.needs, ...source.takes].map((name) => [name, params[name] ?? null] as const);
  const { path = '', path_params = {}, query_params = {}, body = null, variables = {}, query = '' } = step;
  const given = [path_params, query_params, body, variables, Object.fromEntries(used)];
  const inText = [...`${source.operation.id} ${path} ${query}`.matchAll(/\b(\w+)(?:\]?=|\s*:|\}(?=\/|$| ))/g)];
  // With a header or a credential of its own, a plan may be someone else to the API than its caller is.
  const names = [...given.flatMap(keysIn), ...inText.map(([, name = '']) => name)];
  if (Object.keys(step.header_params ?? {}).length > 0 || names.some(isCredential)) return undefined;

  const { row, exact, below = [] } = source.table;
  return {
    operation: source.operation.id,
    request: digest(path, query, given, count),
    count,
    selected: exact && row?.kind === 'object' ? [...row.fields.keys()].map((name) => [...below, name].join('.')) : [],
    rows: () => ({
      table: unwrapRows(table, checked, undefined),
      name: tableFor(source.catalog, source.operation)?.name ?? source.operation.id,
      below,
      sent: [
        ...[...given, ...table.parts.slice(0, MOST_INPUTS).map(({ input = {} }) => input)].flatMap(valuesIn),
        ...new URLSearchParams(path.split('?')[1]).values(),
        ...Array.from(query.matchAll(/"([^"]+)"/g), ([, text = '']) => text),
      ],
    }),
  };
}

/** Under `rows` or a GraphQL alias, a column is not the one that the table has by that name. */
function reshapesRows({ rows, query }: Step): boolean {
  if (query === undefined) return rows !== undefined;
  return query
    .replace(/"(?:[^"\\]|\\.)*"/g, '')
    .replace(/\([^)]*\)/g, '')
    .includes(':');
}

/** `project_key` names a thing, and `page_token` a place in a list. */
function isCredential(name: string): boolean {
  return (
    /^sid$|session|jwt|sudo|impersonat/i.test(name) ||
    (isSecretName(name) && !/^(?!api|access|secret|auth|private|user|app)\w+_key$|page.?token/i.test(name))
  );
}

function keysIn(value: Json): string[] {
  if (isList(value)) return value.flatMap(keysIn);
  return isObject(value) ? Object.entries(value).flatMap(([key, inner]) => [key, ...keysIn(inner)]) : [];
}

function valuesIn(value: Json): string[] {
  if (value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}
