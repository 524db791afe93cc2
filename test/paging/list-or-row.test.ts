import { describe, expect, test } from 'vitest';
import { get, mountGraphql, mountRest, numbered } from '../support/mount.ts';
import { COUNT, expectFlagged, intOf, pageOf, whole } from './support.ts';

const SHIPMENT = { region: 'eu', parcels: numbered(7) };
const READINGS: [string, unknown[]][] = [
  [COUNT, [7]],
  ['SELECT max(id) FROM data', [7]],
  ['SELECT region FROM data', ['eu']],
  ['SELECT len(parcels) FROM data', [7]],
  ['SELECT region, count(*) FROM data, data_meta GROUP BY 1', ['eu', 7]],
];

describe('an object with no id and one list is read as the SQL means it', () => {
  test.each(READINGS)('in REST: %s', async (sql, row) => {
    const { run } = await mountRest({ '/shipment': get() }, () => SHIPMENT);
    expect(await run({ path: '/shipment', sql })).toMatchObject(whole(...row));
  });

  test.each(READINGS)('in GraphQL: %s', async (sql, row) => {
    const sdl =
      'type Parcel { id: Int } type Shipment { region: String parcels: [Parcel] } type Query { shipment: Shipment }';
    const { run } = await mountGraphql(sdl, { shipment: SHIPMENT });
    expect(await run({ query: '{ shipment { region parcels { id } } }', sql })).toMatchObject(whole(...row));
  });

  test("as an array's only item too", async () => {
    const { run } = await mountRest({ '/shipment': get() }, () => [{ total: 7, results: numbered(7) }]);
    expect(await run({ path: '/shipment', sql: 'SELECT total, len(results) FROM data' })).toMatchObject(whole(7, 7));
  });

  test('on a handle too, with no second request', async () => {
    const { run, requests } = await mountRest({ '/shipment': get() }, () => SHIPMENT);
    const { handle } = await run({ path: '/shipment', sql: COUNT });
    for (const [sql, row] of READINGS) expect(await run({ handle, sql })).toMatchObject(whole(...row));
    expect(requests).toHaveLength(1);
  });

  test('as one row, it holds every page of its list', async () => {
    const { run } = await mountRest({ '/shipment': get() }, (request) => ({
      region: 'eu',
      parcels: pageOf(numbered(47), intOf(request, 'offset'), 20).rows,
    }));
    expect(await run({ path: '/shipment', sql: 'SELECT len(parcels) FROM data' })).toMatchObject(whole(47));
  });

  test("a cart's total may be a count or an amount, unless the SQL names the list", async () => {
    const { run } = await mountRest({ '/cart': get() }, () => ({ customer: 'Ann', total: 1299, items: numbered(3) }));
    await expectFlagged(run({ path: '/cart', sql: 'SELECT sum(id) FROM data' }), /total of 1299 beside 3 items/);
    expect(await run({ path: '/cart', sql: 'SELECT total, len(items) FROM data' })).toMatchObject(whole(1299, 3));
  });
});

test('a total that this caller may not see is left out of the selection', async () => {
  const sdl = `
    type Order { id: Int } type PageInfo { hasNextPage: Boolean! endCursor: String }
    type Orders { totalCount: Int! nodes: [Order] pageInfo: PageInfo! }
    type Query { orders(first: Int, after: String): Orders! }`;
  const orders = ({ first = 10, after = '0' }) => {
    const { rows, next } = pageOf(numbered(250), Number(after), first);
    const totalCount = () => Promise.reject(new Error('Forbidden'));
    return { nodes: rows, totalCount, pageInfo: { hasNextPage: next !== undefined, endCursor: next } };
  };
  const { run, requests } = await mountGraphql(sdl, { orders });
  expect(await run({ query: '{ orders { nodes { id } } }', sql: COUNT })).toMatchObject({
    ...whole(250),
    warnings: [],
  });
  expect(requests).toHaveLength(4);
});
