import { expect, onTestFinished, test } from 'vitest';
import { localCaller } from '../../src/caller.ts';
import { parseConfig } from '../../src/config/load.ts';
import { scratchDir, startSluice } from '../support/mcp.ts';
import { mockApi } from '../support/mock-api.ts';
import { failureOf, get, listOf, mountRest, numbered } from '../support/mount.ts';
import { answer, scriptedModel } from '../support/scripted-model.ts';

const COUNT = { path: '/items', sql: 'SELECT count(*) FROM data' };
const PATHS = { '/items': get() };
const caller = (id: string, scopes: 'all' | string[] = 'all') => ({ caller: { ...localCaller, id, scopes } });

test('a handle belongs to its caller, needs its scope, and expires', async () => {
  const { run, failure } = await mountRest(PATHS, () => numbered(2), { config: { limits: { handle_ttl: '3s' } } });
  const { handle } = await run(COUNT, caller('ann'));
  const again = { handle, sql: 'SELECT max(id) FROM data' };
  expect((await run(again, caller('ann'))).rows).toEqual([[2]]);
  expect((await failure(again, caller('bob'))).code).toBe('not_found');
  expect((await failure(again, caller('ann', []))).code).toBe('not_found');
  await expect
    .poll(() => run(again, caller('ann')).catch(({ code }) => code), { timeout: 20_000, interval: 300 })
    .toBe('not_found');
});

test('a handle whose tables had to make room fetches them again, and says so', async () => {
  const { run } = await mountRest(PATHS, () => numbered(20_000), { config: { limits: { spool_bytes: '1MB' } } });
  const { handle } = await run(COUNT);
  for (let more = 0; more < 5; more++) await run(COUNT);
  expect(await run({ handle, sql: 'SELECT max(id) FROM data' })).toMatchObject({
    rows: [[20_000]],
    warnings: [expect.stringContaining('fetched again')],
  });
});

test('an API that is down does not stop the others, says why, and recovers', async () => {
  let isUp = false;
  const spec = { openapi: '3.0.0', info: {}, paths: PATHS };
  const mock = await mockApi(({ path }) =>
    path === '/items' ? numbered(2) : path === '/a.json' || isUp ? spec : new Response('', { status: 404 }),
  );
  const { gateway } = await startSluice({
    apis: { a: { openapi: `${mock.url}/a.json` }, b: { openapi: `${mock.url}/b.json` } },
  });
  expect((await gateway.execute({ ...COUNT, api: 'a' })).rows).toEqual([[2]]);
  expect(await failureOf(gateway.execute(COUNT, { api: 'b' }))).toMatchObject({
    code: 'unavailable',
    retryable: true,
    message: expect.stringContaining('404'),
  });
  isUp = true;
  await expect.poll(() => gateway.apis().map(({ state }) => state), { timeout: 20_000 }).toEqual(['ready', 'ready']);
  expect((await failureOf(gateway.execute(COUNT))).message).toContain('Set "api" to one of: a, b');
});

test('a caller cannot see or join an API that it may not read', async () => {
  const { gateway, failure, requests } = await mountRest(PATHS, () => []);
  const outsider = caller('eve', ['other:read']);
  expect(gateway.apis(outsider)).toEqual([]);
  expect((await gateway.search({ text: 'items' }, outsider)).operations).toEqual([]);
  expect((await failure({ ...COUNT, api: 'shop' }, outsider)).message).toContain('no API');
  expect(requests).toEqual([]);
});

test('search opens a part of the map, for a caller who may read it', async () => {
  const { gateway } = await mountRest({ ...PATHS, '/stock': get() }, () => []);
  expect((await gateway.search({ text: 'item*' })).overview).toMatch(/:\nshop.items = GET \/items$/);
  expect((await gateway.search({ text: 'item*' }, caller('eve', ['other:read']))).overview).toBeUndefined();
});

test('a reload takes effect without dropping a call', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { gateway, settings, dir, rows, requests } = await mountRest(PATHS, ({ headers }) =>
    held.then(() => [{ tenant: headers['x-tenant'] ?? null }]),
  );
  const before = rows({ path: '/items' });
  await expect.poll(() => requests.length, { timeout: 20_000 }).toBe(1);
  await gateway.reload(
    parseConfig({ ...settings, apis: { shop: { ...settings.apis.shop, headers: { 'X-Tenant': 'new' } } } }, dir, {}),
  );
  release();
  expect([await before, await rows({ path: '/items' })]).toEqual([[[null]], [['new']]]);
});

test('a spec is refreshed on its interval', async () => {
  let paths: object = PATHS;
  const mock = await mockApi(() => ({ openapi: '3.0.0', info: {}, paths }));
  const { gateway } = await startSluice(
    { apis: { a: { openapi: `${mock.url}/a.json`, refresh: '100ms' } } },
    { dir: await scratchDir() },
  );
  await gateway.catalogs();
  paths = { ...PATHS, '/more': get() };
  await expect.poll(() => gateway.apis()[0]?.operations, { timeout: 20_000 }).toBe(2);
});

test('a corrected plan fetches nothing again, and the model sees the real values once', async () => {
  const plan = (where: string) => answer({ path: '/items', sql: `SELECT count(*) FROM data WHERE ${where}` });
  const model = await scriptedModel([
    plan("nothing_like_it = 'Paid'"),
    plan("status = 'Paid'"),
    plan("status = 'paid'"),
  ]);
  onTestFinished(() => model.close());
  const config = { model: { name: 'm', base_url: model.url, api: 'chat' } };
  const { gateway, requests } = await mountRest(
    { '/items': get({}, listOf({ status: 'string' })) },
    () => [{ status: 'paid' }, { status: 'open' }],
    { config },
  );
  expect(await gateway.query({ question: 'How many are Paid?' })).toMatchObject({
    rows: [[1]],
    usage: { model_calls: 3 },
  });
  expect(JSON.stringify(model.requests[2])).toMatch(/never matches.*paid.*open/);
  expect(requests).toHaveLength(1);
});

test('with no model, query says how to go on', async () => {
  const { gateway } = await mountRest(PATHS, () => []);
  expect(await gateway.query({ question: 'How many items?' })).toMatchObject({
    rows: [],
    answer: expect.stringContaining('execute'),
    operations: [{ operation: 'GET /items' }],
  });
});
