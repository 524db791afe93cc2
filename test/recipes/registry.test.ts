import { readFile } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { localCaller } from '../../src/caller.ts';
import { parsePlan } from '../../src/plan/schema.ts';
import { callerNamed, openRegistry } from './harness.ts';
import { saveRecipe, TOP, TOP_QUESTION } from './shop.ts';

const NOTES = { name: 'notes', path: '/notes' };

test('each mistake is reported with its file and line, and the other recipes load', async () => {
  const { registry, scope, names, dir } = await openRegistry({
    'a.yaml': 'path: /orders\nquestons: [x]',
    'b.yaml': 'path: /orders\nparams:\n  top: { type: integer, default: many }',
    'c.yaml': 'params: { top: 5 }\nquestions:\n  - fine\n  - top {tpo}\npath: /orders',
    'd.yaml': 'description: x\npath: /orders\nsql: SELECT totl FROM data',
    'e.yaml': 'steps:\n  - { name: a, path: /orders }\n  - { name: b, path: /ordrs }',
    'f.yaml': 'description: x\napi: shp\npath: /orders',
    'g.yaml': 'description: x\npath: "/orders',
    'h.yaml': 'path: /orders\nversion: 2',
    'i.yaml': 'params: { top: 5 }\npath: /orders\nsql: FROM data LIMIT $top\nquestions: [top 3]',
    'j.yaml': 'path: /orders\nname: i',
    'k.yaml': 'description: Nothing yet.',
    'l.yaml': 'description: x\nmethod: DELETE\npath: /orders/1',
  });
  await registry.checkAgainst(scope);
  const problems = registry.problems().map((problem) => problem.replaceAll(`${dir}/recipes/`, ''));
  expect(problems.sort()).toEqual(
    [
      /^a.yaml:2: questons: unknown key. Did you mean "questions"/,
      /^b.yaml:3: params.top.default: must be a whole number/,
      /^c.yaml:4: questions\[1\]: there is no param "tpo". Did you mean "top"/,
      /^d.yaml:3: recipe "d" is set aside.*totl/s,
      /^e.yaml:3: recipe "e" is set aside.*\/ordrs/,
      /^f.yaml:3: .*no API "shp". Did you mean "shop"/,
      /^g.yaml:2: /,
      /^h.yaml:2: version: .*later release/,
      /^i.yaml:4: .*never matched/,
      /^j.yaml:2: i.yaml already has the name "i"/,
      /^k.yaml:1: A plan needs/,
      /^l.yaml:3: recipe "l" is set aside/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await names()).toEqual(['i']);
});

test('a schema change sets aside only what no longer fits, until it fits again', async () => {
  const { registry, shop, load, teach, names } = await openRegistry({
    'filed.yaml': '{ api: shop, path: /notes, max_rows: 9 }',
  });
  await teach(TOP_QUESTION, TOP);
  await teach('notes', NOTES);
  const notes = shop.paths['/notes'];
  delete shop.paths['/notes'];

  const changed = await load();
  expect(await names(changed)).toEqual(['top_customers']);
  expect(await registry.match('notes', changed)).toBeUndefined();
  await expect(registry.resolve('notes', {}, changed)).rejects.toThrow(/set aside.*\/notes/);

  shop.paths['/notes'] = notes;
  expect(await names(await load())).toEqual(['filed', 'notes', 'top_customers']);
});

test('an edit that no longer fits the API is reported, and the last good version stays', async () => {
  const { registry, scope, dir } = await openRegistry({
    'sum.yaml': 'path: /orders\nsql: SELECT sum(total) FROM data',
  });
  await registry.checkAgainst(scope);
  await saveRecipe(dir, 'sum.yaml', 'path: /orders\nsql: SELECT sum(totl) FROM data');
  await registry.reload();
  expect(registry.problems()).toEqual([expect.stringMatching(/sum.yaml:2: .*totl/s)]);
  expect((await registry.resolve('sum', {}, scope)).plan.sql).toBe('SELECT sum(total) FROM data');
});

test('a required param is not held against a recipe for having no value yet', async () => {
  const recipe =
    '{ params: { s: { type: string }, day: { type: date } }, path: /orders, query_params: { status: $s }, sql: FROM data WHERE placed::DATE > $day::DATE }';
  const { registry, scope } = await openRegistry({ 'since.yaml': recipe });
  expect(await registry.list(scope)).toMatchObject([
    { input_schema: { properties: { s: { enum: ['paid', 'pending', 'cancelled'] } } } },
  ]);
});

test('an API that is down sets nothing aside', async () => {
  const { registry, scope, teach, names } = await openRegistry({ 'filed.yaml': '{ api: shop, path: /notes }' });
  await teach(TOP_QUESTION, TOP);
  const down = { ...scope, apis: new Map([['shop', undefined]]) };
  await registry.checkAgainst(down);
  expect([await names(down), registry.problems()]).toEqual([['filed', 'top_customers'], []]);
});

test("a header-named target has its own recipes and none of the folder's; an anonymous caller has none of its own", async () => {
  const { scope, teach, names } = await openRegistry({ 'filed.yaml': 'path: /orders' });
  const target = { ...scope, space: 'https://one.example' };
  const anonymous = { ...scope, caller: { ...localCaller, anonymous: true } };
  await teach('notes', NOTES, target);
  await teach(TOP_QUESTION, TOP, anonymous);
  const seen = await Promise.all([target, anonymous, scope, { ...target, space: 'https://two.example' }].map(names));
  expect(seen).toEqual([['notes'], ['filed'], ['filed'], []]);
});

test("the caller's own token is never stored", async () => {
  const { scope, teach, names } = await openRegistry();
  const caller = { ...callerNamed('ann'), token: 'opaque.access.value' };
  await teach('notes, for opaque.access.value', NOTES, { ...scope, caller });
  expect(await names({ ...scope, caller })).toEqual([]);
});

test('once a caller is cached, matching reads nothing from the store, and still hears of a replica', async () => {
  const { scope, replica, teach } = await openRegistry();
  const changed = vi.fn();
  const { registry, library } = await replica(changed);
  expect(await registry.match(TOP_QUESTION, scope)).toBeUndefined();
  await teach(TOP_QUESTION, TOP);
  await vi.waitFor(async () => expect(await registry.match(TOP_QUESTION, scope)).toBeDefined(), 10_000);
  expect(changed).toHaveBeenCalledWith('local');

  const entries = vi.spyOn(library.store, 'entries');
  expect((await registry.match(TOP_QUESTION.toLowerCase(), scope))?.plan.params).toEqual(TOP.params);
  expect(entries.mock.calls.filter(([space]) => space.startsWith('recipes'))).toEqual([]);
});

test('counts of use survive a restart', async () => {
  const { registry, scope, replica, teach } = await openRegistry();
  await teach(TOP_QUESTION, TOP);
  const use = await registry.resolve('top_customers', {}, scope);
  for (const _ of [1, 2, 3, 4]) registry.countUse(use, scope);
  await registry.close();
  expect(await (await replica()).registry.list(scope)).toMatchObject([{ uses: 5, listed: true }]);
});

test('a caller keeps 200 recipes, and one that was used again outlasts those that were not', async () => {
  const { registry, scope, teach, names } = await openRegistry();
  await teach(TOP_QUESTION, TOP);
  await teach(TOP_QUESTION, TOP);
  await teach('notes', NOTES);
  for (let id = 1; id < 200; id++) await teach(`order ${id}`, { path: `/orders/${id}` });
  expect(await names()).toHaveLength(200);
  expect(await registry.match('notes', scope)).toBeUndefined();
  expect(await registry.match(TOP_QUESTION, scope)).toBeDefined();
});

test("a wording learned for a folder's recipe goes when that recipe's plan changes", async () => {
  const { registry, scope, dir, names } = await openRegistry({
    'filed.yaml': '{ path: /orders, sql: SELECT count(*) FROM data }',
  });
  const { plan } = await registry.resolve('filed', {}, scope);
  registry.learn({ question: 'how many', plan: parsePlan(plan), recipe: 'filed', replace: false }, scope);
  expect([(await registry.match('how many', scope))?.name, await names()]).toEqual(['filed', ['filed']]);
  await saveRecipe(dir, 'filed.yaml', '{ path: /orders, sql: SELECT count(id) FROM data }');
  await registry.reload();
  expect([await registry.match('how many', scope), await names()]).toEqual([undefined, ['filed']]);
});

test('recipes stored in format 1 open, beside a damaged record and one from a later release', async () => {
  const { library, registry, scope, teach } = await openRegistry();
  const fixture = await readFile(new URL('../fixtures/recipes-format-1.json', import.meta.url), 'utf8');
  for (const [space, records] of Object.entries<Record<string, string>>(JSON.parse(fixture))) {
    const stored = { ...records, damaged: '{"format":1,"id":', later: '{"format":2}' };
    for (const [key, value] of Object.entries(stored)) await library.store.set(space, key, value);
  }
  expect(await registry.list(scope)).toMatchObject([{ name: 'top_customers', listed: true, uses: 2 }]);
  expect((await registry.match(TOP_QUESTION, scope))?.plan.params).toEqual(TOP.params);
  // The stored wording is the first of the two examples for each value.
  await teach('Top 9 customers by paid orders', { ...TOP, params: { status: 'paid', top: 9 } });
  await teach('Top 3 customers by cancelled orders', { ...TOP, params: { status: 'cancelled', top: 3 } });
  expect((await registry.match('Top 8 customers by pending orders', scope))?.plan).toEqual({
    params: { status: 'pending', top: 8 },
    steps: [{ api: 'shop', path: TOP.path, query_params: TOP.query_params }],
    sql: TOP.sql,
  });
});
