import { z } from 'zod';
import { invalidPlan, SluiceError } from '../errors.ts';
import type { Catalog } from '../introspect/catalog.ts';
import type { Json } from '../json.ts';

const value = z.unknown() as z.ZodType<Json>;
export const namedValues = z.record(z.string(), value);
const tableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,62}$/, 'must be letters, digits and underscores, not starting with a digit');

export const stepSchema = z.strictObject({
  name: tableName.optional().describe('The name of the table; "data" by default.'),
  api: z.string().optional().describe('Needed only where several APIs have the operation.'),
  method: z.string().trim().toUpperCase().optional().describe('GET by default.'),
  path: z.string().trim().optional().describe('A template from the spec, or one already filled in.'),
  path_params: namedValues.optional(),
  query_params: namedValues.optional(),
  header_params: namedValues.optional(),
  body: value.optional(),
  query: z.string().optional().describe('A GraphQL document, without paging arguments.'),
  variables: namedValues.optional(),
  for_each: z.string().optional().describe('A SELECT: one call for each row, whose columns are $name values.'),
  rows: z.string().optional().describe('A dotted path to the rows; "." for the whole response as one row.'),
  poll: z.strictObject({ field: z.string(), equals: z.union([z.string(), z.number(), z.boolean()]) }).optional(),
  max_rows: z.coerce.number().int().positive().optional().describe('Take a sample of at most this many rows a call.'),
  until: z.string().optional().describe('A SQL condition that ends paging on an ordered list.'),
  optional: z.union([z.boolean(), z.stringbool()]).optional().describe('A failed call is a warning.'),
  allow_404: z.union([z.boolean(), z.stringbool()]).optional().describe('A 404 is no rows, and no failure.'),
});

/** @example { name: 'orders', api: 'shop', path: '/orders', query_params: { status: 'paid' } } */
export type Step = z.infer<typeof stepSchema>;

/** The kind of API that a step's fields are written for. Throws where they mix two kinds. */
export function kindOf({
  path,
  query,
  variables,
  path_params,
  query_params,
  header_params,
  body,
}: Step): Catalog['kind'] {
  if (path === undefined && query === undefined) throw invalidPlan('It needs a `path`, or a GraphQL `query`.');
  if (path !== undefined && query !== undefined) {
    throw invalidPlan('It has both `path` and `query`. `query` is for GraphQL; REST parameters go in `query_params`.');
  }
  const filled = (fields: object | undefined) => Object.keys(fields ?? {}).length > 0;
  if (query === undefined) {
    if (filled(variables))
      throw invalidPlan('`variables` is for GraphQL. REST values go in `path_params`, `query_params` or `body`.');
    return 'rest';
  }
  if (filled(header_params)) throw new SluiceError('blocked', 'A GraphQL step may not set headers.');
  if (filled(path_params) || filled(query_params) || body !== undefined)
    throw invalidPlan('A GraphQL step takes its values in `variables`.');
  return 'graphql';
}

/** For a step that was blocked before its operation was known, so that only its method or its document can tell. */
export function looksLikeWrite({ method = 'GET', query = '' }: Step): boolean {
  return !['GET', 'HEAD'].includes(method) || /\bmutation\b/.test(query);
}
