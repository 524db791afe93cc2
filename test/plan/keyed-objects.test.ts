import { describe, expect, test } from 'vitest';
import { COUNT, intOf, objectOf, whole } from '../paging/support.ts';
import { get, mountRest, numbered } from '../support/mount.ts';

const mapOf = (values: object) => ({ type: 'object', additionalProperties: values });
const keyedBy = <T>(count: number, key: (id: number) => string, value: (id: number) => T) =>
  Object.fromEntries(numbered(count).map(({ id }) => [key(id), value(id)]));
const day = (id: number) => new Date(Date.UTC(2025, 0, id)).toISOString().slice(0, 10);

/** Serves each body at its own path, with its schema if it has one. */
async function serve(cases: Record<string, readonly [body: unknown, schema?: object]>) {
  const paths = Object.fromEntries(Object.entries(cases).map(([name, [, schema]]) => [`/${name}`, get({}, schema)]));
  const mounted = await mountRest(paths, ({ target }) => cases[/\w+/.exec(target)?.[0] ?? '']?.[0]);
  const select = (name: string, sql: string, step: object = {}) => mounted.rows({ path: `/${name}`, sql, ...step });
  return { ...mounted, select };
}

describe('an object keyed by ids or dates', () => {
  test("Consul's services are rows, and one row when the SQL names a key or the step says so", async () => {
    const name = (id: number) => ['web', 'redis'][id - 1] ?? `api-${id}`;
    const services = keyedBy(12, name, (id) => ({ ID: name(id), Port: 8000 + id, Tags: ['a'], Meta: {} }));
    const { select, run } = await serve({ services: [services] });
    const counted = await run({ path: '/services', sql: COUNT });
    expect(counted).toMatchObject({ ...whole(12), warnings: [] });
    expect(await select('services', "SELECT _key, Port, Tags FROM data WHERE _key = 'web'")).toEqual([
      ['web', 8001, ['a']],
    ]);
    expect((await run({ handle: counted.handle, sql: 'SELECT redis.Port FROM data' })).rows).toEqual([[8002]]);
    expect(await select('services', COUNT, { rows: '.' })).toEqual([[1]]);
  });

  test('a year of rates in 170 currencies is 365 rows, with no SQL too', async () => {
    const code = (id: number) => `C${String.fromCharCode(65 + (id % 26), 65 + Math.floor(id / 26))}`;
    const rates = keyedBy(365, day, (at) => keyedBy(170, code, (id) => at + id / 4));
    const { run, select } = await serve({
      series: [{ base: 'EUR', start_date: day(1), rates }],
      short: [{ base: 'EUR', rates: keyedBy(2, day, (at) => ({ CBA: at + 0.25 })) }],
    });
    const shown = await run({ path: '/series' });
    expect(shown).toMatchObject({ row_count: 365, complete: true });
    expect(shown.columns.slice(0, 2)).toEqual(['_key', 'CBA']);
    expect(
      await select('series', 'SELECT max(CBA), any_value(base) FROM data, data_meta WHERE month(_key) = 1'),
    ).toEqual([[31.25, 'EUR']]);
    expect(await select('short', 'SELECT count(*) AS rates FROM data ORDER BY rates')).toEqual([[2]]);
    expect(await select('short', "SELECT count(*) FROM data, json_each(to_json(data)->'rates')")).toEqual([[2]]);
    expect(await select('short', 'SELECT name FROM (UNPIVOT data ON COLUMNS(*))', { rows: 'rates' })).toEqual([
      [day(1)],
      [day(2)],
    ]);
    expect(await select('short', 'SELECT base, rates."2025-01-02".CBA FROM data')).toEqual([['EUR', 2.25]]);
    expect(await select('short', 'SELECT "2025-01-02".CBA FROM data', { rows: 'rates' })).toEqual([[2.25]]);
  });

  test('keys and values of other kinds', async () => {
    const { select } = await serve({
      views: [{ unit: 'day', views: keyedBy(3, day, (id) => id) }],
      lists: [keyedBy(2, day, (id) => numbered(id))],
      wiki: [{ batchcomplete: '', query: { pages: { 736: { title: 'A' } } } }],
      posts: [{ order: ['cus_4fA9x1', 'cus_9zB2k7'], posts: { cus_4fA9x1: { n: 1 }, cus_9zB2k7: { n: 2 } } }],
      counted: [{ count: 2, users: { ann: { age: 1 }, bob: { age: 2 } } }],
      days: [{ total: 6, by_day: keyedBy(3, day, (id) => ({ n: id })) }],
      catalog: [{ consul: [], web: ['v1'], db: ['main'], cache: ['a'], mail: ['b'], auth: ['c'] }],
      own: [{ 7: { _key: 'x' }, 8: null }],
      metrics: [
        {
          status: 'success',
          data: keyedBy(
            20,
            (id) => 'm'.repeat(id),
            () => [{ type: 'gauge' }],
          ),
        },
      ],
      pubmed: [{ header: { type: 'e' }, result: { uids: ['11', '22'], 11: { n: 1 }, 22: { n: 2 } } }],
      none: [{ error: [], result: { trades: {}, count: 0 } }],
    });
    expect(await select('views', 'SELECT max(_key), sum(value) FROM data')).toEqual([['2025-01-03', 6]]);
    expect(await select('lists', 'SELECT len(value) FROM data')).toEqual([[1], [2]]);
    expect(await select('wiki', 'SELECT _key, title FROM data')).toEqual([['736', 'A']]);
    expect(await select('posts', 'SELECT sum(n) FROM data')).toEqual([[3]]);
    expect(await select('own', 'SELECT * FROM data')).toEqual([
      ['7', 'x'],
      ['8', null],
    ]);
    expect(await select('counted', 'SELECT _key FROM data')).toEqual([['ann'], ['bob']]);
    expect(await select('days', COUNT)).toEqual([[3]]);
    expect(await select('catalog', COUNT)).toEqual([[6]]);
    expect(await select('metrics', COUNT)).toEqual([[20]]);
    expect(await select('pubmed', 'SELECT _key, n, len(result.uids) FROM data, data_meta')).toEqual([
      ['11', 1, 2],
      ['22', 2, 2],
    ]);
    expect(await select('none', COUNT)).toEqual([[0]]);
  });

  test.each([
    ['ids', (id: number) => `T${id}XQ-ABCDE-FGH`],
    ['falling numbers', (id: number) => String(9000 - id)],
  ])('is read across pages, keyed by %s', async (_, key) => {
    const trades = numbered(107).map(({ id }) => [key(id), { vol: id }]);
    const { run, rows } = await mountRest({ '/history': get({ offset: 'integer' }) }, (seen) => {
      const page = trades.slice(intOf(seen, 'offset'), intOf(seen, 'offset') + 50);
      return { error: [], result: { trades: Object.fromEntries(page), count: 107 } };
    });
    const sql = 'SELECT count(*), count(DISTINCT _key), sum(vol) FROM data';
    expect(await run({ path: '/history', sql })).toMatchObject(whole(107, 107, 5778));
    expect(await rows({ path: '/history', sql: `SELECT result.trades."${key(107)}".vol FROM data` })).toEqual([[107]]);
  });

  test('a declared map is a table even with one entry or none, and search shows it', async () => {
    const services = mapOf(objectOf({ port: 'integer' }));
    const inEnvelope = objectOf({ ok: 'boolean', services });
    const { select, gateway, failure } = await serve({
      one: [{ web: { port: 80 } }, services],
      empty: [{}, services],
      php: [{ ok: true, services: [] }, inEnvelope],
      omitted: [{ ok: true }, inEnvelope],
      failed: [{ ok: false, error: 'denied' }, inEnvelope],
      inventory: [{ sold: 3, pending: 4 }, mapOf({ type: 'integer' })],
      example: [{ [day(9)]: { eur: 2 } }, { type: 'object', example: keyedBy(2, day, () => ({ eur: 1 })) }],
    });
    expect(await select('one', 'SELECT * FROM data')).toEqual([['web', 80]]);
    for (const name of ['empty', 'php', 'omitted'])
      expect(await select(name, 'SELECT count(*), max(port), max(_key) FROM data'), name).toEqual([[0, null, null]]);
    expect((await failure({ path: '/failed' })).message).toContain('denied');
    expect(await select('inventory', 'SELECT sum(value) FROM data')).toEqual([[7]]);
    expect(await select('inventory', 'SELECT sold FROM data')).toEqual([[3]]);
    const shown = async (text: string) => JSON.stringify((await gateway.search({ text, limit: 1 })).operations);
    expect(await shown('php')).toMatch(/many.*_key VARCHAR.*port BIGINT/);
    expect(await shown('example')).toMatch(/many.*_key VARCHAR.*eur BIGINT/);
  });

  test('a key that only some calls have makes one row of each', async () => {
    const { rows } = await mountRest({ '/languages': get({ repo: 'integer' }, mapOf({ type: 'integer' })) }, (seen) =>
      intOf(seen, 'repo') === 0 ? { Go: 5, C: 1 } : { Perl: 2, C: 3 },
    );
    const step = { path: '/languages', for_each: 'SELECT * FROM range(2) t(repo)', query_params: { repo: '$repo' } };
    expect(await rows({ ...step, sql: 'SELECT Go FROM data ORDER BY _input.repo' })).toEqual([[5], [null]]);
    expect(await rows({ ...step, sql: 'SELECT sum(value) AS go FROM data ORDER BY go' })).toEqual([[11]]);
  });

  test('an ordinary object is one row, and a list beside a map is the table', async () => {
    const place = { city: 'Bonn', zip: '53111' };
    const oneRow = {
      addresses: [{ billing: place, shipping: place, home: place }],
      lines: [{ address1: place, address2: place }],
      network: [{ ipv4: { up: true }, ipv6: { up: false } }],
      windows: [{ last_7_days: { n: 1 }, last_30_days: { n: 2 } }],
      tally: [{ count: 0, extra: {}, note: 'none yet', id: 3 }],
      wrapped: [{ user: { type: 'user', name: 'user' } }],
      thing: [{ id: 4, name: 'a', history: keyedBy(3, day, () => ({ n: 1 })) }],
      labelled: [{ version: '1', env: { a: 'b' } }, objectOf({ version: 'string', env: mapOf({ type: 'string' }) })],
    } as const;
    const { run, select } = await serve({
      ...oneRow,
      beside: [{ results: numbered(3), users: { 1: place, 2: place } }],
      anything: [{ total: 3, items: numbered(3) }, mapOf({ type: 'object' })],
      named: [{ items: numbered(3) }, mapOf({ type: 'array', items: objectOf({ id: 'integer' }) })],
    });
    for (const [name, [body]] of Object.entries(oneRow))
      expect(await run({ path: `/${name}` }), name).toMatchObject({ row_count: 1, columns: Object.keys(body) });
    for (const name of ['beside', 'anything', 'named'])
      expect(await select(name, 'SELECT sum(id) FROM data'), name).toEqual([[6]]);
  });
});

test('the calls of a step are read in one shape, which the response that shows the most decides', async () => {
  let bodies: readonly unknown[] = [];
  const { run, failure, requests } = await mountRest({ '/things': get({ k: 'integer' }) }, (seen) => {
    const body = bodies[intOf(seen, 'k')];
    return typeof body === 'string' ? new Response(body, { headers: { 'content-type': 'text/xml' } }) : body;
  });
  const over = (each: readonly unknown[], step = {}) => {
    bodies = each;
    const calls = { for_each: `SELECT * FROM range(${each.length}) t(k)`, query_params: { k: '$k' } };
    return { path: '/things', ...calls, sql: 'SELECT count(*), sum(n) FROM data', ...step };
  };
  const xml = (...ns: number[]) => `<r><k>x</k>${ns.map((n) => `<order><n>${n}</n></order>`).join('')}</r>`;
  const [a, b, c] = [{ n: 1 }, { n: 2 }, { n: 4 }];
  const rates = { base: 'EUR', rates: { [day(1)]: a, [day(2)]: b, [day(3)]: c } };
  const orders = [xml(), xml(4), xml(1, 2)];

  expect(await run(over(orders))).toMatchObject(whole(3, 7));
  expect(requests).toHaveLength(3);
  for (const each of [
    [{ 'web-3': c }, { 'web-1': a, 'web-2': b }],
    [rates, { base: 'USD', rates: {} }],
    [{ owner: 'x', orders: [a, b, c] }, { owner: 'y' }],
  ])
    expect(await run(over(each)), JSON.stringify(each)).toMatchObject(whole(3, 7));
  expect(await run(over(orders, { rows: 'order' }))).toMatchObject(whole(3, 7));
  expect(await run(over(orders, { sql: 'SELECT count(_input.k) FROM data' }))).toMatchObject(whole(3));
  expect((await run(over([xml(), xml(1, 2), xml(4)], { sql: 'SELECT n FROM data LIMIT 3' }))).rows).toEqual([
    [1],
    [2],
    [4],
  ]);

  expect((await failure(over([xml(), xml()], { rows: 'order' }))).message).toContain('no rows at "order"');
  expect((await failure(over([rates, { base: 'USD', success: false }]))).code).toBe('upstream_error');
  expect(
    (
      await run(
        over([
          { paid: [a, b], due: [] },
          { paid: [], due: [c] },
        ]),
      )
    ).complete,
  ).toBe(false);
  expect((await run(over([rates, { ...rates, id: 7 }]))).complete).toBe(false);
  expect(await run(over([rates, { base: 'USD', note: 'try later' }]))).toMatchObject({
    complete: false,
    warnings: [expect.stringContaining('mixes two shapes')],
  });
});

describe('declared fields that arrive inside a wrapper', () => {
  const vault = (data: object) => ({ request_id: 'r', lease_id: '', renewable: false, data, warnings: null });
  const list = (items: object) => ({ type: 'array', items });

  test("Vault's are columns, and SQL that names the wrapper still works", async () => {
    const { run, select } = await serve({
      metadata: [
        vault({ current_version: 1, versions: { 1: { destroyed: false } }, owners: numbered(2) }),
        objectOf({ current_version: 'integer', versions: 'object', owners: 'object' }),
      ],
      secret: [
        vault({ data: { user: 'ann' }, metadata: { version: 2 } }),
        objectOf({ data: 'object', metadata: 'object' }),
      ],
    });
    const sql = 'SELECT current_version, request_id FROM data';
    expect(await run({ path: '/metadata', sql })).toMatchObject({ ...whole(1, 'r'), warnings: [] });
    expect(await select('metadata', 'SELECT data.current_version FROM data')).toEqual([[1]]);
    expect(await select('metadata', 'SELECT d.data.current_version FROM data d')).toEqual([[1]]);
    expect(await select('metadata', "SELECT to_json(d)->>'$.data.current_version' FROM data d")).toEqual([['1']]);
    expect((await run({ path: '/metadata', rows: '.' })).columns).toContain('data');
    expect(await select('secret', 'SELECT s.data.user, metadata.version FROM data s')).toEqual([['ann', 2]]);
    expect(await select('secret', 'SELECT s.data.data.user FROM data s')).toEqual([['ann']]);
  });

  test('in each row of a list, around a list, and around a map, but not in a related object', async () => {
    const book = objectOf({ id: 'integer', title: 'string', year: 'integer' });
    const { select } = await serve({
      books: [[{ id: 1, type: 'book', attributes: { title: 'A', year: 1999 } }], list(book)],
      page: [{ data: { total: 2, items: numbered(2) } }, objectOf({ total: 'integer', items: list(book) })],
      depot: [{ data: { region: 'eu', parcels: numbered(2) } }, objectOf({ region: 'string', parcels: list(book) })],
      shelf: [
        { data: { region: 'eu', slots: { top: { id: 1 } } } },
        objectOf({ region: 'string', slots: mapOf(book) }),
      ],
      related: [{ id: 1, sequel: { id: 2, title: 'B', year: 2001 } }, book],
    });
    expect(await select('books', 'SELECT id, title FROM data')).toEqual([[1, 'A']]);
    expect(await select('books', 'SELECT attributes.year FROM data')).toEqual([[1999]]);
    expect(await select('page', 'SELECT total FROM data_meta')).toEqual([[2]]);
    expect(await select('depot', 'SELECT region, len(parcels) FROM data')).toEqual([['eu', 2]]);
    expect(await select('shelf', 'SELECT _key, id FROM data')).toEqual([['top', 1]]);
    expect(await select('related', 'SELECT id, title FROM data')).toEqual([[1, null]]);
  });
});
