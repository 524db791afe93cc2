import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectWholeOrFlagged, whole } from '../paging/support.ts';
import { startSluice } from '../support/mcp.ts';
import { ORDER_COUNT, ORDER_SUM, startTraefik } from './support/paging-servers.ts';
import { type Server, startApp } from './support/server.ts';

const TOTALS = 'SELECT count(*), count(DISTINCT id), sum(amount) FROM data';
const TRUTH = [ORDER_COUNT, ORDER_COUNT, ORDER_SUM];

/** Starts a server for the tests of one group, and gives a way to get its URL. */
function during(start: () => Promise<Server>): () => string {
  let server: Server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.close());
  return () => server.url;
}

/** A gateway with this one API, which has no `operations:` entry. */
async function mount(api: object) {
  const { gateway } = await startSluice({ apis: { shop: api } });
  await gateway.catalogs();
  return gateway;
}

describe('Django', () => {
  const url = during(() => startApp('django_shop.py'));

  describe('REST Framework, with the spec from drf-spectacular', () => {
    const PATHS = ['/by-page/', '/by-offset/', '/by-cursor/'];
    const rest = () => mount({ openapi: `${url()}/schema/`, base_url: url() });

    test.each(PATHS)('%s', async (path) => {
      expect(await (await rest()).execute({ path, sql: TOTALS })).toMatchObject(whole(...TRUTH));
    });

    test.each(PATHS)('%s, newest first, while rows are being inserted', async (path) => {
      const gateway = await rest();
      onTestFinished(async () => void (await fetch(`${url()}/inserts`, { method: 'DELETE' })));
      let isReading = true;
      const reading = gateway.execute({ path, sql: `${TOTALS} WHERE id <= ${ORDER_COUNT}` });
      const done = Promise.allSettled([reading]).then(() => (isReading = false));
      let inserted = 0;
      while (isReading) {
        expect((await fetch(`${url()}/inserts`, { method: 'POST' })).ok).toBe(true);
        inserted++;
        await Promise.race([sleep(20), done]);
      }
      expect(await reading).toMatchObject(whole(...TRUTH));
      expect(inserted).toBeGreaterThan(1);
    });

    test.each(PATHS)('%s, ordered by a column with ties, is read whole or flagged', async (path) => {
      const call = (await rest()).execute({ path, query_params: { ordering: 'status' }, sql: TOTALS });
      await expectWholeOrFlagged(call, ...TRUTH);
    });
  });

  describe('strawberry-django', () => {
    const execute = async (query: string) =>
      (await mount({ graphql: `${url()}/graphql` })).execute({ query, sql: TOTALS });

    test.each([
      '{ orders { id amount } }',
      '{ ordersPaginated { results { id amount } } }',
      '{ ordersConnection { edges { node { id amount } } } }',
    ])('%s', async (query) => {
      expect(await execute(query)).toMatchObject(whole(...TRUTH));
    });

    test('a list ordered by a column with ties is read whole or flagged', () =>
      expectWholeOrFlagged(execute('{ orders(ordering: [{ status: ASC }]) { id amount } }'), ...TRUTH));
  });
});

describe('fastapi-pagination', () => {
  const url = during(() => startApp('fastapi_shop.py'));

  test.each(['/by-page', '/by-offset', '/by-link'])('%s', async (path) => {
    const gateway = await mount({ openapi: `${url()}/openapi.json`, base_url: url() });
    expect(await gateway.execute({ path, sql: TOTALS })).toMatchObject(whole(...TRUTH));
  });
});

describe('Datasette, which has no spec', () => {
  const url = during(() => startApp('datasette_shop.py'));
  const path = '/shop/orders.json';

  test.each([
    ['objects in an envelope', 'objects', TOTALS],
    ['a bare list', 'array', TOTALS],
    ['arrays, its default', 'arrays', 'SELECT count(*), count(DISTINCT value[1]), sum(value[3]::INTEGER) FROM data'],
  ])('rows as %s', async (_, _shape, sql) => {
    const gateway = await mount({ base_url: url(), examples: { [`GET ${path}?_shape=${_shape}`]: 'live' } });
    expect(await gateway.execute({ path, query_params: { _shape }, sql })).toMatchObject(whole(...TRUTH));
  });
});

// Traefik adds two routers of its own, for its API and its dashboard.
describe.each([
  ['a short last page', 251],
  ['a full last page', 298],
])('Traefik, which has no spec, with %s', (_, routers) => {
  const url = during(() => startTraefik(routers));
  const path = '/api/http/routers';

  test.each(['', '?page=1&per_page=100'])(`from the example GET ${path}%s`, async (query) => {
    const gateway = await mount({ base_url: url(), examples: { [`GET ${path}${query}`]: 'live' } });
    const sql = 'SELECT count(*), count(DISTINCT name) FROM data';
    expect(await gateway.execute({ path, sql })).toMatchObject(whole(routers + 2, routers + 2));
  });
});
