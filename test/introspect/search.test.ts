import fc from 'fast-check';
import { parse, validate } from 'graphql';
import { describe, expect, test } from 'vitest';
import type { Catalog } from '../../src/introspect/catalog.ts';
import { searchOperations } from '../../src/introspect/search/search-operations.ts';
import { shopSpec, trackerSdl } from './fixtures.ts';
import { listOf, loadSdl, loadSpec, objectOf, openapi, returns } from './support.ts';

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

describe('exact names', () => {
  test.each([
    ['a path from the map', 'customers/{id}/shipments', ['GET /customers/{id}/shipments']],
    ['several paths', 'GET /stock, /orders/{id} /widgets7', ['GET /stock', 'GET /orders/{id}', 'GET /widgets7']],
    ['a table, with each of its routes', 'shop.orders', ['GET /orders', 'GET /orders/{id}']],
    ['a call', 'shop.customers_shipments(id := ?) shop.stock', ['GET /customers/{id}/shipments', 'GET /stock']],
    ['a path without its variables', 'customers/shipments?x', ['GET /customers/{id}/shipments']],
  ])('finds just what is named by %s', async (_, text, expected) => {
    expect(found(await loadSpec(shopSpec(20)), text)).toEqual(expected);
  });

  test('puts tables named by ordinary words first, and names before keywords', async () => {
    const catalog = await loadSpec(shopSpec(20));
    expect(found(catalog, 'stock customers').slice(0, 2)).toEqual(['GET /stock', 'GET /customers']);
    expect(found(catalog, 'loyalty /stock')).toEqual(['GET /stock', 'GET /customers']);
  });

  test('takes root fields and types, several at once', async () => {
    const catalog = await loadSdl(trackerSdl(20));
    expect(found(catalog, 'shop.gadget7 shop.gadget3')).toEqual(['gadget7', 'gadget3']);
    expect(search(catalog, 'Project.tickets, Comment.reactions')[0]?.paths).toHaveLength(2);
  });

  test('finds nothing hidden or blocked, under any name', async () => {
    const catalog = await loadSpec(shopSpec(), { hide: ['GET /customers/*/shipments'] });
    const text = 'shop.customers_shipments /customers/{id}/shipments DELETE /orders/{id}';
    expect(found(catalog, text, 10, true).join()).not.toMatch(/shipments|DELETE/);
  });
});

describe('an owner/name in a question', () => {
  const list = { get: returns(listOf(objectOf({ id: 'integer' }))) };
  const paths = ['/settings/ui', '/issues', '/repos', '/repos/{owner}/{repo}/issues'];
  const spec = openapi(Object.fromEntries(paths.map((path) => [path, list])));

  test('is a value, which picks the path that takes it and needs no lookup', async () => {
    expect(found(await loadSpec(spec), 'issues in acme/ui')).toEqual([
      'GET /repos/{owner}/{repo}/issues',
      'GET /issues',
    ]);
  });

  test("is keywords when both parts are the API's words", async () => {
    expect(found(await loadSpec(spec), 'the ui/settings page')).toEqual(['GET /settings/ui']);
  });
});
