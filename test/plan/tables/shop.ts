import type { Handler } from '../../support/mock-api.ts';
import { get } from '../../support/mount.ts';

const TIERS = ['basic', 'gold'];
const STATES = ['open', 'closed', 'all'];
const PAGE = 8;

export const CUSTOMERS = Array.from({ length: 7 }, (_, at) => ({
  id: at + 1,
  name: ['ada', 'bo', 'cy', 'ada', "o'hara", 'a b', null][at] ?? null,
  tier: TIERS[at % 2] as string,
  referrer_id: at % 3 === 0 ? null : (at * 2) % 9,
}));
/** Some orders have no customer, and some have one that does not exist. */
export const ORDERS = Array.from({ length: 19 }, (_, at) => ({
  id: at + 1,
  customer_id: at % 7 === 6 ? null : ((at * 5) % 9) + 1,
  state: at % 3 === 1 ? 'closed' : 'open',
  total: (at * 37) % 50,
}));
export const NOTES = Array.from({ length: 13 }, (_, at) => ({
  id: at + 1,
  customer_id: (at % 5) + 1,
  stars: (at * 3) % 4,
}));

const integer = { type: 'integer' };
const text = { type: 'string' };
const object = (properties: object) => ({ type: 'object', properties });
const page = (row: object) => object({ data: { type: 'array', items: row }, total: integer });
const customer = object({ id: integer, name: text, tier: { ...text, enum: TIERS }, referrer_id: integer });
const order = object({ id: integer, customer_id: integer, state: text, total: integer });
const note = object({ id: integer, customer_id: integer, stars: integer });
const below = (operation: ReturnType<typeof get>) => ({
  ...operation,
  parameters: [{ name: 'id', in: 'path', required: true, schema: integer }],
});

export const PATHS = {
  '/api/v1/customers': get({ page: 'integer', tier: { ...text, enum: TIERS }, name: 'string' }, page(customer)),
  '/api/v1/customers/{id}': below(get({}, customer)),
  '/api/v1/customers/{id}/notes': below(get({ page: 'integer', stars: 'integer' }, page(note))),
  '/api/v1/orders': get({ page: 'integer', customer_id: 'integer', state: { ...text, enum: STATES } }, page(order)),
  '/api/v1/orders/{id}': below(get({}, order)),
};

/** Its filters are real. Orders are only the open ones unless a state is asked for, and `name` matches by prefix. */
export const shop: Handler = ({ path, query }) => {
  const [, list, id, notes] = /^\/api\/v1\/(\w+)(?:\/(\d+))?(\/notes)?$/.exec(path) ?? [];
  const all: readonly Record<string, unknown>[] = notes ? NOTES : list === 'orders' ? ORDERS : CUSTOMERS;
  if (id && !notes) return all.find((row) => row.id === Number(id)) ?? new Response('{}', { status: 404 });
  const { page: number = '1', name = '', ...filters } = Object.fromEntries(query);
  if (notes) filters.customer_id = id as string;
  if (list === 'orders') filters.state ??= 'open';
  const rows = all
    .filter((row) => Object.entries(filters).every(([key, value]) => value === 'all' || String(row[key]) === value))
    .filter((row) => String(row.name ?? '').startsWith(name));
  return { data: rows.slice((Number(number) - 1) * PAGE, Number(number) * PAGE), total: rows.length };
};
