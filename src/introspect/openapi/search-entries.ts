import { isPaged } from '../../paging/arguments.ts';
import type { TableShape } from '../../paging/response/locate-rows.ts';
import type { ValueType } from '../../rows/value-type.ts';
import type { RestCatalog, RestOperation } from '../catalog.ts';
import { brief } from '../describe/shorten-text.ts';
import { pagingOf } from '../paging.ts';
import { tableOf } from '../rows.ts';
import { ABOUT_CHARS, type SearchEntry, TEXT_ARGUMENT } from '../search/entry.ts';
import { isFiller, nounOf } from '../search/nouns.ts';
import { termsOf } from '../search/words.ts';
import { choicesOf, elementOf, literalsOf, needsOf, resourcesOf, yieldsOf } from './resources.ts';

const CENTRALITY = 0.05;
const MAX_OUTPUTS = 150;
const VERBS = new Map([
  ['POST', 'create'],
  ['PUT', 'update'],
  ['PATCH', 'update'],
  ['DELETE', 'delete'],
]);

export function restEntries(catalog: RestCatalog): SearchEntry[] {
  const { config } = catalog;
  const operations = catalog.operations.filter(({ access }) => access !== 'blocked');
  const resources = resourcesOf(operations, config);
  const below = countBelow(operations);

  return operations.map((operation) => {
    const { id, method, path, summary, description, operationId = '', tags, access, deprecated } = operation;
    const reads = access === 'read';
    const inputs = [...operation.parameters, ...(operation.body?.fields ?? [])];
    const table = tableOf(operation, config);
    const yields = reads ? yieldsOf(path, table.row, resources) : new Map<string, number>();
    const literals = literalsOf(path);
    // A path with many operations below it is probably one of the API's main resources.
    const centrality = 1 + CENTRALITY * Math.log2(below.get(path) ?? 1);
    return {
      catalog,
      operation,
      routes: [],
      path,
      names: [id, operationId].filter(Boolean),
      text: {
        title: `${literals.join(' ')} ${brief(summary, ABOUT_CHARS)} ${reads ? '' : (VERBS.get(method) ?? '')}`,
        about: `${brief(description, ABOUT_CHARS)} ${operationId} ${tags.join(' ')}`,
        inputs: inputs.map(({ name, type }) => `${name} ${choicesOf(type).join(' ')}`).join(' '),
        outputs: reads ? outputsOf(table.row && elementOf(table.row)).join(' ') : '',
      },
      subject: [...new Set(termsOf(literals.join(' ')))],
      isList: reads && table.path !== undefined,
      isPaged: isPaged(pagingOf(operation, config)),
      kinds: kindsOf(table, literals),
      takesPair: path.includes('}/{'),
      weight: (deprecated ? 0.6 : 1) * centrality,
      needs: needsOf(operation),
      yields,
      findsByText: reads && inputs.some(({ name }) => TEXT_ARGUMENT.test(name)),
    };
  });
}

/** Rows are named by the key that holds them, by their type and by the end of the path. */
function kindsOf({ path = [], row }: TableShape, literals: readonly string[]): string[] {
  const names = [path.at(-1), row?.kind === 'object' ? row.name : undefined, literals.at(-1)];
  return names.flatMap((name) => nounOf(name ?? '') ?? []).filter((noun) => !isFiller(noun));
}

/** For each path, how many operations lie at or below it. */
function countBelow(operations: readonly RestOperation[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { path } of operations) {
    for (const { index } of `${path}/`.matchAll(/\//g)) {
      const prefix = path.slice(0, index);
      counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
    }
  }
  return counts;
}

/** A row's own fields with their enums, and the fields of any lists that it holds. */
function outputsOf(row: ValueType | undefined): string[] {
  if (row?.kind !== 'object') return [];
  const inner = [...row.fields.values()].flatMap((field) => {
    const element = elementOf(field);
    return field.kind === 'list' && element.kind === 'object' ? [...element.fields.keys()] : choicesOf(field);
  });
  return [...new Set([...row.fields.keys(), ...inner])].slice(0, MAX_OUTPUTS);
}
