import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { COUNT, REFUND_ORDER, REFUNDS, SPEC, startShop, TOP_ORDERS, writeRecipes } from '../server/shop.ts';
import { mockApi } from '../support/mock-api.ts';
import { answer, call, scriptedModel } from '../support/scripted-model.ts';
import { launch, saveConfig, sluice } from './sluice.ts';

test('run prints a cut table with a note, and exports every row as CSV that is safe in a spreadsheet', async () => {
  const dir = await saveConfig({
    apis: { shop: { openapi: (await startShop()).openapi } },
    limits: { result_rows: 2 },
  });
  const plan = '{path: /orders, sql: "SELECT customer, -total AS owed FROM data"}';
  expect(await sluice(dir, ['run', plan])).toEqual({
    code: 0,
    stdout: "customer       owed\n────────────  ─────\nAda             -30\nO'Brien, Pat  -12.5\n",
    stderr: expect.stringContaining('Showing 2 of 3 rows'),
  });
  expect(await sluice(dir, ['run', '-', '--format', 'csv'], plan)).toEqual({
    code: 0,
    stdout: `customer,owed\nAda,-30\n"O'Brien, Pat",-12.5\n'=1+1,-7\n`,
    stderr: '',
  });
});

test('run takes params, and writes only when told to', async () => {
  const shop = await startShop();
  const dir = await saveConfig({ apis: { shop: { openapi: shop.openapi, allow: REFUNDS } } });
  await writeRecipes(dir, { top_orders: TOP_ORDERS, refund_order: REFUND_ORDER });
  expect(JSON.parse((await sluice(dir, ['run', 'top_orders', '-p', 'top=1', '-f', 'json'])).stdout).rows).toEqual([
    [1],
  ]);

  const refund = ['run', 'refund_order', '-p', 'id=9007199254740993'];
  expect(await sluice(dir, refund)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('--write') });
  expect(shop.writes()).toEqual([]);
  expect(await sluice(dir, [...refund, '--write'])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/"audit":true.*"outcome":"sending".*\n.*"outcome":"done"/),
  });
  expect(shop.writes()).toEqual(['POST /orders/9007199254740993/refund {"reason":"late"}']);
});

test('a reader that hangs up early is no error', async () => {
  const { child, exited } = launch(await saveConfig({}), ['run', '{sql: "FROM range(100000)"}', '-f', 'csv']);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
});

test('what ask learns can be listed, promoted and removed', async () => {
  const model = await scriptedModel([answer({ ...COUNT, name: 'order_count' }), { text: 'Which shop?' }]);
  onTestFinished(() => model.close());
  const dir = await saveConfig({ apis: { shop: { openapi: (await startShop()).openapi } }, model: model.config });
  expect(await sluice(dir, ['ask', 'how', 'many', 'orders', '-f', 'csv'])).toMatchObject({ code: 0, stdout: 'n\n3\n' });
  expect(await sluice(dir, ['ask', '-'], 'and there?\n')).toMatchObject({
    code: 2,
    stdout: 'Which shop?\n',
    stderr: expect.stringContaining('not from the data'),
  });

  const sources = async () => JSON.parse((await sluice(dir, ['recipes', 'list', '-f', 'json'])).stdout);
  expect(await sources()).toMatchObject([{ name: 'order_count', source: 'learned', caller: 'local' }]);
  await sluice(dir, ['recipes', 'promote', 'order_count']);
  await sluice(dir, ['recipes', 'rm', 'order_count']);
  expect(await sources()).toMatchObject([{ name: 'order_count', source: 'file' }]);
  const { stdout } = await sluice(dir, ['recipes', 'show', 'order_count']);
  expect(stdout).toBe(await readFile(join(dir, 'recipes/order_count.yaml'), 'utf8'));
});

test('search shows tables, run takes SQL, and a mistyped API is named', async () => {
  const dir = await saveConfig({ apis: { shop: { openapi: (await startShop()).openapi } } });
  expect((await sluice(dir, ['search', 'list', 'orders'])).stdout).toMatch(
    /^shop: GET \/orders .*\n {2}table: shop.orders\n.*customer/m,
  );
  const select = 'SELECT count(*) AS n FROM shop.orders WHERE id = $id';
  expect((await sluice(dir, ['run', select, '-p', 'id=2', '--format', 'csv'])).stdout).toMatch(/^n\s+1\s*$/);
  expect((await sluice(dir, ['search', '--api', 'shpo'])).stderr).toContain('Did you mean "shop"?');
});

test('check reports what works', async () => {
  const model = await scriptedModel([call('ready', {})]);
  onTestFinished(() => model.close());
  const shop = await startShop();
  const dir = await saveConfig({ apis: { shop: { openapi: shop.openapi, allow: REFUNDS } }, model: model.config });
  const { code, stdout } = await sluice(dir, ['check', '--strict']);
  expect(stdout).toContain('5 operations: 2 read, 1 write, 2 blocked');
  expect(stdout).toContain('allowed writes: POST /orders/{id}/refund');
  expect(stdout).toMatch(/look like reads.*: POST \/orders\/search\n/);
  expect(stdout).toContain('ok   model scripted');
  expect([code, shop.writes()]).toEqual([0, []]);
});

test('check says which outputs the model can do', async () => {
  const model = await scriptedModel(({ body }) =>
    body.tools
      ? Response.json({ error: { message: 'no tools' } }, { status: 400 })
      : { text: 'SELECT count(*) FROM orders' },
  );
  onTestFinished(() => model.close());
  const { code, stdout } = await sluice(await saveConfig({ apis: {}, model: model.config }), ['check']);
  expect(stdout).toMatch(/can do output: sql\n.*no tools.*Set model.output to sql\./);
  expect(code).toBe(1);
});

test("check reports the model's shutdown date", async () => {
  const data = [
    { id: 'other', shutdown_date: '2030-01-01' },
    { id: 'scripted', shutdown_date: '2031-04-01' },
  ];
  const model = await scriptedModel(({ path }) =>
    path === '/v1/models' ? Response.json({ data }) : call('ready', {}),
  );
  onTestFinished(() => model.close());
  const { code, stdout } = await sluice(await saveConfig({ apis: {}, model: model.config }), ['check']);
  expect(stdout).toMatch(/warn model scripted\n.*answers.*\n.*shutdown date is 2031-04-01.*model\.name/);
  expect(code).toBe(0);
});

test('check fails on a refused credential, a broken recipe and a model that refuses', async () => {
  const locked = await mockApi(({ path }) => (path === '/spec' ? SPEC : new Response('no', { status: 401 })));
  const model = { name: 'local', base_url: locked.url };
  const dir = await saveConfig({ apis: { shop: { openapi: `${locked.url}/spec` } }, model });
  await writeRecipes(dir, { broken: { ...TOP_ORDERS, steps: [{ api: 'shop', path: '/ordres' }] } });
  const { code, stdout } = await sluice(dir, ['check']);
  expect(stdout).toMatch(/FAIL API shop.*401.*FAIL recipes.*broken\.yaml:\d+.*FAIL model local/s);
  expect(code).toBe(1);
});

test("run gives the mistake in a recipe's file, under the name that the file gives it", async () => {
  const dir = await saveConfig({});
  await mkdir(join(dir, 'recipes'), { recursive: true });
  await writeFile(join(dir, 'recipes', 'other.yaml'), 'name: top\nsql: SELECT 1\nparms: {}\n');
  const { code, stderr } = await sluice(dir, ['run', 'top']);
  expect([code, stderr]).toEqual([expect.toSatisfy(Boolean), expect.stringMatching(/other\.yaml:\d.*parms/)]);
});
