import type { SqlEngine } from '../../sql/engine-types.ts';
import { tableReferences } from '../../sql/scopes/table-references.ts';
import { type Plan, stepNames } from '../schema.ts';
import { isSchemaOf } from './find-tables.ts';

/**
 * Those of these APIs that a plan names, in a step's `api` or as a table's schema. `isAll` is false where some step or
 * table leaves its API to be found.
 */
export async function apisNamedBy(plan: Plan, apis: readonly string[], engine: SqlEngine, signal: AbortSignal) {
  const texts = [...plan.steps.flatMap(({ for_each }) => for_each ?? []), ...(plan.sql ? [plan.sql] : [])];
  // SQL that does not parse is reported when the plan is checked.
  const parsed = await Promise.all(texts.map((text) => engine.parse(text, signal).catch(() => undefined)));
  const steps = stepNames(plan).map((name) => name.toLowerCase());
  const isStep = (table: string) => steps.includes(table.toLowerCase().replace(/_meta$/, ''));
  const named = [
    ...plan.steps.map(({ api }) => apis.find((each) => each === api)),
    ...parsed
      .flatMap((each) => (each ? tableReferences(each.tree) : []))
      .filter(({ schema, name }) => schema !== undefined || !isStep(name))
      .map(({ schema }) => apis.find((api) => schema !== undefined && isSchemaOf(api, schema))),
  ];
  return { names: [...new Set(named.filter((api) => api !== undefined))], isAll: !named.includes(undefined) };
}
