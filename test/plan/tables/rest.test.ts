import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../../support/mcp.ts';
import { get, listOf, mountRest, numbered } from '../../support/mount.ts';
import { NOTES, ORDERS, PATHS, shop } from './shop.ts';

/** The shop, and a way to see which calls a SELECT makes, without their pages. */
async function mounted(extra = {}, paths: object = PATHS) {
  const all = await mountRest(paths, shop, extra);
  const calls = async (sql: string, params = {}) => {
    const before = all.requests.length;
    await all.run({ sql, params });
    const targets = all.targets().slice(before);
    return [...new Set(targets.map((target) => target.replace(/^\/api\/v1|[?&]page=\d+/g, '')))].sort();
  };
  return { ...all, calls };
}

test('only what is certain to keep every wanted row is sent', async () => {
  const { calls } = await mounted();
  const notesOf = (...ids: number[]) => ids.map((id) => `/customers/${id}/notes`);
  const cases: [string, string[]][] = [
    ['FROM customers WHERE id = 3', ['/customers/3']],
    ['FROM customers WHERE $n = id AND name > tier', ['/customers/4']],
    ["FROM customers WHERE tier = 'gold' AND name = 'ada'", ['/customers?tier=gold']],
    ["FROM customers WHERE tier = 'none' AND id = 1.5", ['/customers']],
    ["FROM customers WHERE id = 3 OR NOT tier = 'gold'", ['/customers']],
    ['FROM (FROM customers LIMIT 2) WHERE id = 3', ['/customers']],
    ['FROM customers WHERE id = 3 USING SAMPLE 2', ['/customers']],
    ['FROM range(2) POSITIONAL JOIN customers c WHERE c.id = 3', ['/customers']],
    ["FROM range(2) LEFT JOIN customers c ON c.tier = 'gold' WHERE c.id = 3", ['/customers']],
    ["FROM orders WHERE customer_id = 2 AND state = 'closed'", ['/orders?customer_id=2&state=closed']],
    ['FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id = 1', ['/customers/1', '/orders/1']],
    ["FROM customers c, customers_notes(id := c.id) WHERE name = 'ada'", ['/customers', ...notesOf(1, 4)]],
    ['FROM customers c LEFT JOIN customers_notes(c.id) ON true WHERE c.id < 3', ['/customers', ...notesOf(1, 2)]],
    ['FROM customers_notes n JOIN customers c ON c.id = n.customer_id WHERE c.id > 6', ['/customers', ...notesOf(7)]],
    ['FROM (VALUES (2), (2), (NULL)) v(id), customers_notes(id := id)', notesOf(2)],
  ];
  for (const [sql, expected] of cases) expect(await calls(`SELECT count(*) ${sql}`, { n: 4 }), sql).toEqual(expected);
});

test('a result shows the steps that ran, and they run again', async () => {
  const { run } = await mounted();
  const result = await run({ sql: 'SELECT count(*) FROM shop.orders' });
  expect(result).toMatchObject({
    rows: [[ORDERS.length]],
    warnings: [expect.stringContaining('state=all')],
    plan: {
      steps: [{ name: 'orders_1', api: 'shop', path: '/api/v1/orders', query_params: { state: 'all' } }],
      sql: 'SELECT count(*) FROM orders_1 AS orders',
    },
  });
  const absent = await run({ sql: 'SELECT total FROM orders WHERE id = 999' });
  expect(absent).toMatchObject({ rows: [], complete: true, requests: 1 });
  expect(await run({ plan: absent.plan })).toMatchObject({ rows: [], complete: true });
});

test('an error shows the right call, before any request', async () => {
  const { failure, requests } = await mounted({ api: { hide: ['GET /api/v1/orders', 'GET /api/v1/orders/*'] } });
  const cases: [object | string, RegExp][] = [
    ['FROM customer', /no table "customer". Did you mean shop.customers /],
    ['FROM notes', /shop.customers_notes\(id := \?\)/],
    ['FROM customers_notes WHERE id = 1', /needs id. Write shop.customers_notes\(id := \?\)/],
    ['FROM customers(teir := 1)', /no argument "teir". Did you mean "tier"/],
    ["FROM customers(tier := 'x')", /shop.customers: .*one of: basic, gold/],
    ['FROM shop.orders', /no table "shop.orders". (?!.*orders)/],
    ['FROM crm.customers', /no API "crm" here. The APIs are: shop/],
    ['FROM (FROM customers USING SAMPLE 2) c, customers_notes(id := c.id)', /cannot be worked out/],
    [{ path: '/api/v1/customers', sql: 'FROM customers' }, /no earlier step gives.*shop.customers/],
  ];
  for (const [plan, message] of cases) {
    const error = await failure(typeof plan === 'string' ? { sql: plan } : plan);
    expect([error.code, error.message]).toEqual(['invalid_plan', expect.stringMatching(message)]);
  }
  const stranger = { id: 'x', name: 'x', anonymous: false, scopes: ['crm:read'] };
  expect((await failure({ sql: 'FROM shop.customers' }, { caller: stranger })).message).toMatch(/no API "shop"/);
  expect(requests).toEqual([]);
});

test("a step's name wins, its for_each may read tables, and text stays text", async () => {
  const { rows, calls } = await mounted();
  const step = {
    name: 'orders',
    path: '/api/v1/customers/{id}/notes',
    for_each: 'SELECT id FROM customers WHERE id = 1',
  };
  const sql = 'SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM shop.orders)';
  expect(await rows({ steps: [step], sql })).toEqual([[3, ORDERS.length]]);
  expect(await calls("FROM customers(name := '$n&tier=x')", { n: 1 })).toEqual(['/customers?name=%24n%26tier%3Dx']);
});

test('rows are matched to their calls, also where they tie for a place or have no declared columns', async () => {
  const bare = {
    ...PATHS,
    '/api/v1/customers/{id}/notes': { get: { parameters: get({ page: 'integer' }).get.parameters } },
  };
  const { rows, run } = await mounted({}, bare);
  const tied =
    'FROM (SELECT id FROM customers WHERE id < 6 ORDER BY tier LIMIT 2) c LEFT JOIN customers_notes(c.id) n ON true';
  expect(await rows({ sql: `SELECT count(*) = count(n.id), bool_and(n.customer_id = c.id) ${tied}` })).toEqual([
    [true, true],
  ]);
  const none = 'FROM customers c, customers_notes(c.id) n WHERE c.id = 7';
  expect(await rows({ sql: `SELECT sum(n.stars) ${none}` })).toEqual([[null]]);
  expect(await rows({ sql: `SELECT * ${none}` })).toEqual([]);
  const first = await run({ sql: 'SELECT n.* FROM range(2, 3) r(k), customers_notes(k) n ORDER BY n.rowid LIMIT 1' });
  expect(first.rows[0]?.slice(0, 3)).toEqual(Object.values(NOTES[1] ?? {}));
});

test('SQL on a handle means the whole table, and fetches only what is new', async () => {
  const { run } = await mounted();
  const sql = 'SELECT count(*) FROM customers WHERE tier = $tier';
  const { handle } = await run({ sql, params: { tier: 'gold' } });
  expect(await run({ handle, sql: 'SELECT count(*) FROM customers_1' })).toMatchObject({ rows: [[3]], requests: 0 });
  expect(await run({ handle, params: { tier: 'basic' } })).toMatchObject({ rows: [[4]], requests: 1 });
  expect(await run({ handle, sql: 'SELECT count(*) FROM customers' })).toMatchObject({ rows: [[7]], requests: 1 });
  expect(await run({ handle, sql: 'SELECT max(id) FROM shop.customers' })).toMatchObject({ rows: [[7]], requests: 0 });
});

test('a plan has one clock, and no CTE hides a step', async () => {
  const { rows } = await mountRest({ '/echo': get({ at: 'string' }) }, () => [{ id: 1 }]);
  expect(
    await rows({ sql: 'WITH echo_1 AS (SELECT now() AS t) SELECT count(id) FROM echo_1, echo("at" := t)' }),
  ).toEqual([[1]]);
});

test('a list that hides states and has no "all" is asked for each one that the SQL wants', async () => {
  const status = { type: 'string', enum: ['active', 'done', 'lost'] };
  const jobs = get(
    { status: { ...status, default: 'active' } },
    { type: 'array', items: { type: 'object', properties: { status } } },
  );
  const { run } = await mountRest({ '/jobs': jobs }, ({ query }) => [{ status: query.get('status') ?? 'active' }]);
  const some = { sql: 'SELECT count(*) FROM jobs WHERE status IN $wanted', params: { wanted: ['done', 'lost'] } };
  expect(await run(some)).toMatchObject({ rows: [[2]], requests: 2, warnings: [] });
  expect(await run({ sql: "SELECT count(*) FROM jobs WHERE status <> 'lost'" })).toMatchObject({
    rows: [[2]],
    requests: 3,
  });
  expect((await run({ sql: 'SELECT count(*) FROM jobs' })).warnings).toEqual([
    expect.stringContaining('status=active'),
  ]);
});

test('an item route is passed over where its key or its row may differ from the list', async () => {
  const row = (fields: Record<string, string>) => listOf({ id: 'integer', ...fields });
  const paths = {
    '/books': get({}, row({ author: 'integer' })),
    '/books/{id}': get({}, row({ author: 'object' }).items),
    '/tickets': get({}, row({ number: 'integer' })),
    '/tickets/{ticket_id}': get({}, row({ number: 'integer' }).items),
  };
  const { rows, targets } = await mountRest(paths, () => [{ id: 3, author: 1 }]);
  expect(await rows({ sql: 'SELECT b.author FROM books b, tickets t WHERE b.id = 3 AND t.id = 3' })).toEqual([[1]]);
  expect(targets().sort()).toEqual(['/books', '/tickets']);
});

test('a table may feed a write, but its 404 proves nothing', async () => {
  const paths = { ...PATHS, '/api/v1/orders/{id}/close': { post: {} } };
  const { gateway } = await mounted({ api: { allow: { writes: ['POST /api/v1/orders/*/close'] } } }, paths);
  const close = (for_each: string) =>
    gateway.mutate({ method: 'POST', path: '/api/v1/orders/{id}/close', for_each, dry_run: true });
  expect((await close('SELECT id FROM orders WHERE id = 3')).writes).toMatchObject([{ outcome: 'planned' }]);
  await expect(close('SELECT 1 AS id WHERE NOT EXISTS (FROM orders WHERE id = 99)')).rejects.toThrow(
    '404 does not prove',
  );
});

test('a longer response of the same step shows that a round count was no cap', async () => {
  const { run } = await mountRest({ '/a/{n}/b': get() }, ({ path }) => numbered(Number(path.split('/')[2])));
  const { warnings } = await run({ sql: 'SELECT count(*) FROM (VALUES (10), (13), (20)) v(k), a_b(n := k)' });
  expect(warnings).toEqual([expect.stringContaining('exactly 20 rows')]);
});

test('a recipe may be only SQL, and is for those who may read its tables', async () => {
  const recipes = await scratchDir();
  await writeFile(
    join(recipes, 'total.yaml'),
    'params: { id: { type: integer } }\nsql: SELECT total FROM orders WHERE id = $id\n',
  );
  const { gateway, run, targets } = await mounted({ config: { recipes } });
  expect((await run({ recipe: 'total', params: { id: 2 } })).rows).toEqual([[37]]);
  expect(targets()).toEqual(['/api/v1/orders/2']);
  expect(await gateway.recipes()).toMatchObject([{ name: 'total', apis: ['shop'] }]);
  expect(await gateway.recipes({ caller: { id: 'x', name: 'x', anonymous: false, scopes: ['crm:read'] } })).toEqual([]);
});

test('names come from paths, and an argument is taken for a column only where it means that column', async () => {
  const user = { type: 'object', properties: { id: { type: 'integer' }, username: { type: 'string' } } };
  const paths = {
    '/v1/line-items.json': get(),
    '/v1/pets': get({ currency: { type: 'string', enum: ['EUR'] } }, listOf({ id: 'string', currency: 'string' })),
    '/v1/pets/{petId}': get({}, listOf({ id: 'string', currency: 'string' }).items),
    '/v2/pets': get(),
    '/v1/users/{username}': get({}, user),
    '/v1/users/{username}/followers': get({}, { type: 'array', items: user }),
    '/v1/users/{username}/keys': get({}, listOf({ id: 'integer' })),
  };
  const { rows, failure, targets } = await mountRest(paths, ({ path }) =>
    path.endsWith('/a') ? { id: 'a' } : [{ id: '007', currency: 'EUR' }],
  );
  await rows({ sql: "FROM line_items, v1_pets a, v1_pets b WHERE a.id = 'a' AND b.id = 7 AND b.currency = 'EUR'" });
  expect(targets().sort()).toEqual(['/v1/line-items.json', '/v1/pets', '/v1/pets/a']);
  expect(await rows({ sql: "SELECT username FROM users_keys WHERE username = 'bo'" })).toEqual([['bo']]);
  expect((await failure({ sql: "FROM users_followers WHERE username = 'bo'" })).message).toContain('needs username');
  expect((await failure({ sql: 'FROM pets' })).message).toContain('shop.v1_pets, shop.v2_pets');
});
