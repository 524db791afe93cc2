import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { expect, test, vi } from 'vitest';
import { listRecipes, promoteRecipe, removeRecipe, showRecipe } from '../../src/recipes/store/manage.ts';
import { callerNamed, openRegistry } from './harness.ts';
import { TOP, TOP_QUESTION } from './shop.ts';

test('list, show and rm cover every caller, and rm reaches a running server', async () => {
  const { scope, replica, teach, names } = await openRegistry({ 'all.yaml': 'path: /orders' });
  const [ann, ben] = ['ann', 'ben'].map((name) => ({ ...scope, caller: callerNamed(name) }));
  for (const each of [ann, ben]) await teach(TOP_QUESTION, TOP, each);
  const { library } = await replica();
  const { recipes } = await listRecipes(library);
  expect(recipes.map(({ name, caller }) => [name, caller])).toEqual([
    ['all', undefined],
    [TOP.name, 'ann'],
    [TOP.name, 'ben'],
  ]);
  expect(await showRecipe(library, { name: recipes[1]?.id ?? '' })).toContain(TOP_QUESTION);

  await expect(removeRecipe(library, { name: TOP.name })).rejects.toThrow(/Several callers.*\(ann\).*\(ben\)/);
  await expect(removeRecipe(library, { name: 'all' })).rejects.toThrow(/all\.yaml/);
  await expect(removeRecipe(library, { name: 'top_custmers' })).rejects.toThrow('Did you mean "top_customers"?');
  await removeRecipe(library, { name: TOP.name, caller: 'ann' });
  await vi.waitFor(async () => expect(await names(ann)).toEqual(['all']), 10_000);
  expect(await names(ben)).toEqual(['all', TOP.name]);
});

test('a promoted recipe is a readable file that answers everyone, and is never overwritten', async () => {
  const { registry, scope, library, teach, names } = await openRegistry();
  await teach(TOP_QUESTION, TOP);
  expect(await readFile(await promoteRecipe(library, { name: TOP.name }, scope.engine), 'utf8')).toBe(`version: 1
name: top_customers
description: The {top} customers who spent most on {status} orders
questions:
  - Top {top} customers by {status} orders
params:
  status:
    type: string
    enum: [ paid, pending, cancelled ]
  top:
    type: integer
steps:
  - api: shop
    path: /orders
    query_params:
      status: $status
sql: ${TOP.sql}
`);
  await registry.reload();
  const use = await registry.match('top 4 customers by pending orders', { ...scope, caller: callerNamed('ben') });
  expect(use).toMatchObject({ plan: { params: { status: 'pending', top: 4 } } });
  expect(use?.learned).toBeUndefined();
  expect(await names()).toEqual([TOP.name]);
  await expect(promoteRecipe(library, { name: TOP.name }, scope.engine)).rejects.toThrow('already exists');
});

test.each([
  [
    'a param',
    'orders of alice@example.org',
    { params: { email: 'alice@example.org' }, sql: 'FROM data WHERE email = $email' },
  ],
  ['a SQL literal', 'orders of alice@example.org', { sql: "FROM data WHERE email = 'alice@example.org'" }],
  ['a request value', 'orders of alice', { query_params: { customer: 'alice' } }],
  ['a pattern', "Alice's orders", { params: { who: '%alice%' }, sql: 'FROM data WHERE customer ILIKE $who' }],
])("the asker's value is left out where it was %s", async (_, question, plan) => {
  const { registry, scope, library, teach } = await openRegistry();
  await teach(question, { name: 'alice_orders', description: 'What Alice ordered', path: '/orders', ...plan });
  const file = await promoteRecipe(library, { name: 'alice_orders' }, scope.engine);
  expect(`${basename(file)} ${await readFile(file, 'utf8')}`).not.toMatch(/alice|example/i);
  await registry.checkAgainst(scope);
  await registry.reload();
  expect(registry.problems()).toEqual([]);
  const [{ input_schema }] = await registry.list({ ...scope, caller: callerNamed('ben') });
  expect(input_schema.required).toHaveLength(1);
});

test.each([
  ['order 7', { path: '/orders/7' }, '"7"'],
  ['orders of Alice', { path: '/orders', sql: "SELECT 'Sum for Alice', sum(total) FROM data" }, '"Alice"'],
  ['orders of Alice', { path: '/orders', sql: 'SELECT sum(total) AS alice_total FROM data' }, '"Alice"'],
])('promotion is refused when a value cannot be taken out: %s', async (question, plan, value) => {
  const { library, scope, teach } = await openRegistry();
  await teach(question, { name: 'mine', ...plan });
  await expect(promoteRecipe(library, { name: 'mine' }, scope.engine)).rejects.toThrow(value);
});
