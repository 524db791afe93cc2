import fc from 'fast-check';
import { parse, validate } from 'graphql';
import { describe, expect, test } from 'vitest';
import type { Catalog } from '../../src/introspect/catalog.ts';
import { overview } from '../../src/introspect/describe/overview.ts';
import { searchOperations } from '../../src/introspect/search/search-operations.ts';
import { shopSpec, trackerSdl } from './fixtures.ts';
import { loadSdl, loadSpec } from './support.ts';

const search = (catalog: Catalog | Catalog[], text: string, limit = 10, writes = false) =>
  searchOperations([catalog].flat(), text, { limit, writes });
const found = (...args: Parameters<typeof search>) => search(...args).map(({ operation }) => operation);

describe('a REST hit', () => {
  test('has what a plan needs, and no paging arguments', async () => {
    const catalog = await loadSpec(shopSpec(), { dates: { placed_on: 'MM/DD/YYYY' } });
    expect(search(catalog, 'open orders', 1)).toEqual([
      {
        api: 'shop',
        operation: 'GET /orders',
        table: 'shop.orders',
        summary: 'List orders',
        arguments: { query_params: ['state: open|paid = "open"', 'min: number /* The lowest total, in cents */'] },
        rows: 'many',
        columns: [
          'id BIGINT',
          '"group" VARCHAR',
          'placed_on DATE',
          'paid_at TIMESTAMPTZ',
          'lines STRUCT(sku VARCHAR, "unit price" DECIMAL)[]',
          'replaces Order',
        ],
        meta: ['total BIGINT'],
      },
    ]);
  });

  test('on a wide row keeps the columns asked about, and says how to see the rest', async () => {
    const catalog = await loadSpec(shopSpec(1));
    const [hit] = search(catalog, 'voltage of widgets');
    expect(hit?.columns.slice(-3)).toEqual(['voltage DECIMAL', 'id BIGINT', '…90 more']);
    expect(hit?.note).toContain('"GET /widgets0"');
    expect(search(catalog, 'get /widgets0/')[0]?.columns).toHaveLength(122);
  });
});

describe('ranking', () => {
  test.each([
    ['a column with a split name', 'loyalty tiers', 'GET /customers'],
    ['a misspelt word', 'shipmants', 'GET /customers/{id}/shipments'],
    ['an exact operation under other variable names', 'GET /orders/{orderId}', 'GET /orders/{id}'],
  ])('goes by %s', async (_, text, expected) => {
    expect(found(await loadSpec(shopSpec(50)), text)[0]).toBe(expected);
  });

  test('follows a hit with the operation that supplies its ids', async () => {
    expect(found(await loadSpec(shopSpec(50)), 'carriers')).toEqual([
      'GET /customers/{id}/shipments',
      'GET /customers',
    ]);
  });

  test('shows a write only when it is allowlisted and writes are wanted, and never a hidden read', async () => {
    const catalog = await loadSpec(shopSpec(), { allow: { writes: ['POST /orders/*/refund'] }, hide: ['GET /orders'] });
    expect(found(catalog, 'refund or delete an order')).toEqual(['GET /orders/{id}']);
    expect(found(catalog, 'POST /orders/{id}/refund')).toEqual(['GET /orders/{id}']);
    expect(search(catalog, 'refund or delete an order', 10, true)).toMatchObject([
      { operation: 'POST /orders/{id}/refund', write: true },
      { operation: 'GET /orders/{id}' },
    ]);
  });

  test('spans APIs', async () => {
    const catalogs = [await loadSpec(shopSpec(50)), await loadSdl(trackerSdl(), {}, { name: 'tracker' })];
    const hits = search(catalogs, 'customers with tickets', 3).map(({ api, operation }) => `${api} ${operation}`);
    expect(hits).toEqual(expect.arrayContaining(['shop GET /customers', 'tracker project']));
  });

  test('takes any text, and keeps to the limit with no operation twice', async () => {
    const catalogs = [await loadSpec(shopSpec(20)), await loadSdl(trackerSdl())];
    const word = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('widgets', 'ticket', '__proto__', 'constructor', '/'),
    );
    fc.assert(
      fc.property(fc.array(word), fc.integer({ min: 1, max: 12 }), (words, limit) => {
        const ids = found(catalogs, words.join(' '), limit);
        expect(ids.length).toBeLessThanOrEqual(limit);
        expect(new Set(ids).size).toBe(ids.length);
      }),
      { seed: 11 },
    );
  });
});

describe('a GraphQL hit', () => {
  test('gives a path to the matching type that is a valid query once fields are chosen', async () => {
    const catalog = await loadSdl(trackerSdl(30));
    const [hit] = search(catalog, 'emoji reactions');
    expect(hit).toMatchObject({ operation: 'project', arguments: { variables: ['key: String!'] } });
    expect(hit?.types).toContain('type Reaction { emoji: String }');
    const path = hit?.paths?.[0] ?? '';
    expect(path).toBe(
      'query { project(key: $key) { tickets { edges { node { events { ... on Comment { reactions { ... } } } } } } } }',
    );
    const query = path.replace('query', 'query($key: String!)').replace('{ ... }', '{ emoji }');
    expect(validate(catalog.schema, parse(query))).toEqual([]);
  });

  test('shows defaults and enums, and no paging', async () => {
    const types = search(await loadSdl(trackerSdl()), 'tickets')[0]?.types?.join('\n');
    expect(types).toContain('tickets(states: [State!] = [OPEN]): TicketConnection');
    expect(types).toContain('enum State { OPEN CLOSED }');
    expect(types).not.toMatch(/first|after|cursor|pageInfo/);
  });
});

test('an overview lists a small API, and groups a large one', async () => {
  expect(overview([await loadSpec(shopSpec())], 500)).toContain('5 operations:\nGET /orders - List orders\n');
  const large = overview([await loadSpec(shopSpec(500))], 100);
  expect(large).toContain('505 operations, among them: widgets (500), orders (2)');
  expect(large.length).toBeLessThan(350);
});
