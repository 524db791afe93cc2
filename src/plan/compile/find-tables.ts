import { invalidPlan } from '../../errors.ts';
import type { Catalog } from '../../introspect/catalog.ts';
import { find } from '../../introspect/search/find.ts';
import {
  type ApiTable,
  callFor,
  callOf,
  qualifiedName,
  routesOf,
  tablesNamed,
  tablesOf,
} from '../../introspect/tables/tables.ts';
import type { TableReference } from '../../sql/scopes/table-references.ts';
import { didYouMean, nearest } from '../../suggest.ts';

const SUGGESTIONS = 4;

/** The API's table that a reference names, if there is one. Throws where it could be several. */
export function findTable({ schema, name }: TableReference, catalogs: readonly Catalog[]): ApiTable | undefined {
  const found = apisNamed(schema, catalogs).flatMap((catalog) => tablesNamed(catalog, name));
  if (found.length <= 1) return found[0];
  throw invalidPlan(`"${name}" could be several tables. Write one of: ${found.map(qualifiedName).join(', ')}.`);
}

/** The error for a reference that is no table, with the calls that may have been meant. `steps` are the steps' tables. */
export function noSuchTable({ schema, name }: TableReference, catalogs: readonly Catalog[], steps: readonly string[]) {
  const apis = apisNamed(schema, catalogs);
  const calls = suggest(name, apis.length > 0 ? apis : catalogs);
  const hint = calls.length > 0 ? ` Did you mean ${calls.join(' or ')}?` : ' Search for the right table.';
  if (schema !== undefined && apis.length === 0) {
    const names = catalogs.slice(0, 30).map(({ config }) => config.name);
    return invalidPlan(`There is no API "${schema}" here. The APIs are: ${names.join(', ') || 'none'}.${hint}`);
  }
  if (schema !== undefined || steps.length === 0)
    return invalidPlan(`There is no table "${schema === undefined ? '' : `${schema}.`}${name}".${hint}`);
  const offered = steps.filter((table) => !table.endsWith('_meta')).join(', ');
  const own = `The SQL reads "${name}", which no earlier step gives.${didYouMean(name, steps)} The tables are: ${offered}. A step's "name" names its table.`;
  return invalidPlan(calls.length > 0 ? `${own} Or read the API itself: ${calls.join(', ')}.` : own);
}

export function apisNamed(schema: string | undefined, catalogs: readonly Catalog[]): readonly Catalog[] {
  return schema === undefined ? catalogs : catalogs.filter(({ config }) => isSchemaOf(config.name, schema));
}

/** A hyphen in an API's name may be written as `_`, to save the quotes. */
export function isSchemaOf(api: string, schema: string): boolean {
  return [api, api.replaceAll('-', '_')].some((name) => name.toLowerCase() === schema.toLowerCase());
}

/** The tables with a like spelling, and then those that a search for the name finds. */
function suggest(name: string, catalogs: readonly Catalog[]): string[] {
  const tables = catalogs.flatMap(tablesOf);
  const alike = nearest(name, new Set(tables.map((table) => table.name)), SUGGESTIONS - 1).flatMap((near) =>
    tables
      .filter((table) => table.name === near)
      .flatMap((table) =>
        routesOf(table)
          .slice(0, 1)
          .map((route) => callOf(table, route)),
      ),
  );
  const found = find(catalogs, name.replaceAll('_', ' '), { limit: 2, writes: false });
  const related = found.flatMap(({ catalog, operation }) => callFor(catalog, operation) ?? []);
  return [...new Set([...alike, ...related])].slice(0, SUGGESTIONS);
}
