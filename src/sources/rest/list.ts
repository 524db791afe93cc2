import type { RestCatalog, RestOperation } from '../../introspect/catalog.ts';
import { overrideKey, overrideOf, pagingOf, restArguments } from '../../introspect/paging.ts';
import { tableOf } from '../../introspect/rows.ts';
import { isObject, type Json, type JsonObject } from '../../json.ts';
import { variants } from '../../memoize.ts';
import { type Argument, argumentsIn, dotted } from '../../paging/arguments.ts';
import type { ListSpec } from '../../paging/list.ts';
import { plain } from '../../paging/vocabulary.ts';
import type { ValueType } from '../../rows/value-type.ts';
import type { Step } from '../step.ts';

const LARGE_SIZE = 1000;
const itemKeys = variants<string | undefined>();

/** What the spec, the config and the step say of an operation's list. `query` is the step's query parameters. */
export function listSpecOf(catalog: RestCatalog, operation: RestOperation, query: JsonObject, step: Step): ListSpec {
  const { config } = catalog;
  const declared = restArguments(operation);
  const undeclared = [...writtenIn('query', query), ...writtenIn('body', step.body)].filter(
    (written) => !declared.some((each) => each.in === written.in && isSameName(each, written)),
  );
  const sendsBody = operation.body !== undefined || step.body !== undefined;
  return {
    id: overrideKey(operation),
    owner: operation,
    path: operation.path,
    override: overrideOf(operation, config)?.paging,
    paging: pagingOf(operation, config, undeclared),
    arguments: [...declared, ...undeclared],
    undeclared: sendsBody ? 'body' : operation.method === 'GET' ? 'query' : undefined,
    largeSize: LARGE_SIZE,
    key: itemKeys(operation, '', () => itemKeyOf(operation, catalog)),
    headers: operation.response?.headers,
  };
}

function writtenIn(place: Argument['in'], values: Json | undefined): Argument[] {
  return Object.entries(isObject(values) ? values : {}).flatMap(([name, value]) =>
    argumentsIn({ name, in: place, inner: [] }, typeOf(value)),
  );
}

/** Enough of a written value's type to tell what it may be for. Text may be a `$name` that stands for anything. */
function typeOf(value: Json): ValueType {
  if (isObject(value))
    return { kind: 'object', fields: new Map(Object.entries(value).map(([name, field]) => [name, typeOf(field)])) };
  return typeof value === 'boolean'
    ? { kind: 'boolean' }
    : /^\d+$/.test(String(value))
      ? { kind: 'integer' }
      : { kind: 'unknown' };
}

/** A step may write the member `size` of `page` as `page[size]`. */
function isSameName(one: Argument, other: Argument): boolean {
  const [first, second] = [one, other].map((each) => dotted(each).replaceAll('[', '.').replaceAll(']', ''));
  return first === second;
}

/** The parameter by which one row of the list is fetched: `number` for `/issues` and `/issues/{number}`. */
function itemKeyOf({ path }: RestOperation, { operations, config }: RestCatalog): string | undefined {
  const prefix = `${path.replace(/\/$/, '')}/{`;
  const route = operations.find(
    (each) =>
      each.method === 'GET' && each.path.startsWith(prefix) && /^[^/{]+\}\/?$/.test(each.path.slice(prefix.length)),
  );
  // `/sales/{region}` may give a list, whose rows then share that value.
  return route && !tableOf(route, config).path ? plain(route.path.slice(prefix.length)) : undefined;
}
