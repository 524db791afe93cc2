import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { launch, listening } from '../cli/sluice.ts';
import { connect, ERAS, scratchDir, startSluice } from '../support/mcp.ts';
import { answer, call, scriptedModel } from '../support/scripted-model.ts';
import { ANN, BEN, KEYS, openShop, shopApi, TOP, TOP_QUESTION } from './shop.ts';

const OTHER = 'Top 2 customers by pending orders';
const OTHER_ROWS = [
  ['Femi', 601],
  ['Eve', 501],
];
const unsure = { text: 'Which orders do you mean?' };
const auth = { server: { auth: { keys: KEYS } } };

test.each(ERAS)('a repeated question costs no model call, and becomes a tool (%s)', async (era) => {
  const { ask, client, model, shop, recipeTools } = await openShop({
    script: [answer(TOP)],
    client: { era, listen: true },
  });
  expect(await ask(TOP_QUESTION)).toMatchObject({ row_count: 3, usage: { model_calls: 1 } });
  expect(await recipeTools()).toEqual([]);

  const again = await ask(TOP_QUESTION);
  expect(again).toMatchObject({ row_count: 3, recipe: 'top_customers', usage: { model_calls: 0 } });
  expect(again.answer).toContain('The 3 customers who spent most on paid orders');
  expect(await recipeTools()).toEqual(['r_top_customers']);
  await vi.waitFor(() => expect(client.listChanges()).toBeGreaterThan(0), 5000);

  expect((await client.call('r_top_customers', { top: 1, status: 'cancelled' })).rows).toEqual([['Femi', 602]]);
  expect(model.requests).toHaveLength(1);
  expect(shop.sent()).toEqual(['paid', 'paid', 'cancelled'].map((status) => `GET /orders?status=${status}`));
});

test('it all holds after SIGKILL and a restart, and a second caller sees none of it', async () => {
  const [dir, shop, model] = [await scratchDir(), await shopApi(), await scriptedModel([answer(TOP), unsure])];
  onTestFinished(() => model.close());
  const file = join(dir, 'apis.yaml');
  await writeFile(
    file,
    JSON.stringify({ apis: { shop: shop.config }, model: model.config, sql: { workers: 0 }, ...auth }),
  );

  const first = await serve(dir);
  const before = await connect(first.endpoint, ANN);
  await before.call('shop_query', { question: TOP_QUESTION });
  await before.call('shop_query', { question: TOP_QUESTION });
  await before.tools();
  first.child.kill('SIGKILL');
  await once(first.child, 'exit');

  const { endpoint } = await serve(dir);
  const [ann, ben] = [await connect(endpoint, ANN), await connect(endpoint, BEN)];
  expect((await ann.tools()).map(({ name }) => name)).toContain('r_top_customers');
  expect(await ann.call('shop_query', { question: TOP_QUESTION })).toMatchObject({ row_count: 3 });
  expect(model.requests).toHaveLength(1);
  expect(JSON.stringify(await ben.tools())).not.toContain('top_customers');
  expect((await ben.call('shop_query', { question: OTHER })).usage?.model_calls).toBe(1);
  expect(model.requests[1]?.prompt).not.toContain(TOP_QUESTION);
}, 120_000);

test('a near miss goes to the model with the nearest recipe, which it can run by name', async () => {
  const byName = answer({ recipe: 'top_customers', params: { top: 2, status: 'pending' } });
  const { ask, model } = await openShop({ script: [answer(TOP), unsure, byName] });
  await ask(TOP_QUESTION);
  expect((await ask('Bottom 3 customers by paid orders')).recipe).toBeUndefined();
  expect(model.requests[1]?.prompt).toContain(TOP_QUESTION);

  expect(await ask('Which 2 customers lead in pending orders?')).toMatchObject({
    rows: OTHER_ROWS,
    answer: expect.stringContaining('The 2 customers who spent most on pending orders'),
  });
  expect(await ask('which 2 customers lead in pending orders')).toMatchObject({ rows: OTHER_ROWS });
  expect(model.requests).toHaveLength(3);
});

test('equal plans are one recipe, and each question keeps its own values', async () => {
  const same = {
    ...TOP,
    name: 'best',
    params: { top: 1, status: 'pending' },
    sql: TOP.sql.replace(' FROM', '\n  FROM'),
  };
  const { ask, recipeTools } = await openShop({ script: [answer(TOP), answer(same)] });
  await ask(TOP_QUESTION);
  await ask('Who is waiting for the most?');
  expect(await recipeTools()).toEqual(['r_top_customers']);
  expect(await ask('who is waiting for the most')).toMatchObject({ rows: [['Femi', 601]], recipe: 'top_customers' });
});

test('a description written with $name follows the values', async () => {
  const plan = { ...TOP, description: 'The best $top by $status orders' };
  const { ask } = await openShop({
    script: [answer(plan), answer({ ...plan, params: { status: 'pending', top: 3 } })],
  });
  await ask(TOP_QUESTION);
  await ask('Top 3 customers by pending orders');
  expect((await ask('Top 3 customers by cancelled orders')).answer).toBe('The best 3 by cancelled orders');
});

test('`fresh` replaces a wrong recipe, also one from the folder', async () => {
  const files = { 'count.yaml': '{ questions: [How many orders?], path: /orders, sql: SELECT 0 AS n }' };
  const count = { name: 'counted', path: '/orders', sql: 'SELECT count(*) AS n FROM data' };
  const lowest = { ...TOP, name: 'lowest', sql: TOP.sql.replace('DESC', 'ASC') };
  const { ask, client } = await openShop({ files, script: [answer(lowest), answer(TOP), answer(count)] });
  await ask(TOP_QUESTION);
  await ask(TOP_QUESTION, { fresh: true });
  expect(await ask(TOP_QUESTION)).toMatchObject({
    rows: [
      ['Femi', 600],
      ['Eve', 500],
      ['Dana', 400],
    ],
    recipe: 'top_customers',
  });
  expect((await client.call('shop_execute', { recipe: 'lowest' })).error?.code).toBe('not_found');

  expect((await ask('How many orders?')).rows).toEqual([[0]]);
  await ask('How many orders?', { fresh: true });
  expect(await ask('How many orders?')).toMatchObject({ rows: [[18]], recipe: 'counted' });
});

test('a value that occurs nowhere in its column sends the question back to the planner', async () => {
  const plan = { params: { who: 'Alice' }, path: '/orders', sql: 'SELECT count(*) FROM data WHERE customer = $who' };
  const { ask, model } = await openShop({
    script: ['Alice', 'Eve', 'Bob'].map((who) => answer({ ...plan, params: { who } })),
  });
  await ask('How many orders has "Alice"?');
  await ask('How many orders has "Eve"?');
  expect(await ask('How many orders has "Dana"?')).toMatchObject({ rows: [[3]], usage: { model_calls: 0 } });
  expect((await ask('How many orders has "bob"?')).rows).toEqual([[3]]);
  expect(model.requests).toHaveLength(3);
});

describe('what is learned', () => {
  const lastWeek = new Date(Date.now() - 7 * 86_400_000).toISOString().slice(0, 10);
  const weekday = new Date().toLocaleString('en', { weekday: 'long', timeZone: 'UTC' });
  const orders = (where: string, params = {}) => ({
    params,
    path: '/orders',
    sql: `SELECT count(*) FROM data WHERE ${where}`,
  });

  async function isLearned(question: string, ...turns: ReturnType<typeof answer>[]) {
    const { ask, client } = await openShop({ script: turns });
    expect((await ask(question)).error).toBeUndefined();
    return (await client.call('shop_search', {})).recipes.length === 1;
  }

  test.each([
    ['orders since last week', orders('placed::DATE < now() - INTERVAL 7 DAY')],
    ['orders in 2026', orders('placed >= $a AND placed < $b', { a: '2026-01-01', b: '2027-01-01' })],
    ['orders outside release 3.0', orders('status <> $release', { release: 'v3.0' })],
    ['show order 7', { path: '/orders/7' }],
    ['orders of customer 42', orders('customer_id = $who', { who: 42 })],
  ])('%s', async (question, plan) => expect(await isLearned(question, answer(plan))).toBe(true));

  test.each([
    ['a date for "last week"', 'orders before last week', orders('placed < $day', { day: lastWeek })],
    ['the same as a literal', 'orders before last week', orders(`placed < '${lastWeek}'`)],
    ['the same in German', 'Bestellungen seit letzter Woche', { path: '/orders', query_params: { since: lastWeek } }],
    ['a number for "this month"', 'orders this month', orders('month(placed::DATE) = 2')],
    [
      'a version for "the latest"',
      'orders outside the latest release',
      orders('status <> $release', { release: 'v3.0' }),
    ],
    ['a numbered name', 'orders outside this wave', orders('status <> $wave', { wave: 'Wave 14' })],
    ["today's weekday", 'orders on other weekdays', orders(`dayname(placed::DATE) <> '${weekday}'`)],
    ['days counted to a weekday', 'orders before Friday', orders('placed::DATE < current_date - INTERVAL 3 DAY')],
    ['an id in a filter', 'orders for Bob', orders('customer_id = 42')],
    ['an id in a param', 'orders for Bob', orders('customer_id = $who', { who: 42 })],
    ['an id in the path', "Bob's first order", { path: '/orders/4' }],
    [
      'an id in a for_each',
      "Bob's first order",
      { path: '/orders/{id}', for_each: 'SELECT 4 AS id', path_params: { id: '$id' } },
    ],
    ['an address that it was not given', 'orders for Bob', orders("email = 'bob@example.org'")],
    ['a credential', 'orders, with hunter2hunter', { path: '/orders', query_params: { token: 'hunter2hunter' } }],
    ['a sample', 'some orders', { path: '/orders', max_rows: 2, sql: 'SELECT count(*) FROM data' }],
  ])('not a plan with %s', async (_, question, plan) => expect(await isLearned(question, answer(plan))).toBe(false));

  test('not a plan with a value that the model saw in a response', async () => {
    const look = call('inspect', { path: '/orders' });
    expect(await isLearned('orders of the biggest spender', look, answer(orders("customer = 'Femi'")))).toBe(false);
    expect(await isLearned('orders in the usual status', look, answer(orders("status = 'paid'")))).toBe(false);
    expect(await isLearned('orders of Femi', look, answer(orders("customer = 'Femi'")))).toBe(true);
  });
});

test('nothing is learned with learning off', async () => {
  const { ask } = await openShop({ script: () => answer(TOP), config: { learning: { enabled: false } } });
  await ask(TOP_QUESTION);
  expect((await ask(TOP_QUESTION)).usage?.model_calls).toBe(1);
});

test('an e-mail address in a question reaches no other caller', async () => {
  const plan = {
    name: 'alice_orders',
    params: { email: 'alice@example.org' },
    path: '/orders',
    sql: 'FROM data WHERE email = $email',
  };
  const { ask, endpoint, model } = await openShop({ script: [answer(plan), unsure], config: auth, client: ANN });
  await ask('orders of alice@example.org');
  expect((await ask('orders of alice@example.org')).recipe).toBe('alice_orders');

  const ben = await connect(endpoint, BEN);
  const seen = [
    await ben.tools(),
    await ben.call('shop_search', {}),
    await ben.call('shop_search', { text: 'orders of email' }),
    await ben.call('shop_execute', { recipe: 'alicia_orders' }),
    await ben.call('shop_query', { question: 'orders of bob@example.org' }),
    model.requests[1]?.prompt,
  ];
  expect(JSON.stringify(seen)).not.toContain('alice');
});

test("the same question on another API's endpoint, or among more APIs, is planned anew", async () => {
  const [shop, outlet, model] = [
    await shopApi(),
    await shopApi(),
    await scriptedModel((_, at) => (at ? unsure : answer(TOP))),
  ];
  onTestFinished(() => model.close());
  const { url } = await startSluice({ apis: { shop: shop.config, outlet: outlet.config }, model: model.config });
  await (await connect(`${url}/mcp/shop`)).call('shop_query', { question: TOP_QUESTION });
  await (await connect(`${url}/mcp/outlet`)).call('outlet_query', { question: TOP_QUESTION });
  await (await connect(`${url}/mcp`)).call('query', { question: TOP_QUESTION });
  expect(model.requests).toHaveLength(3);
  expect([shop.sent().length, outlet.sent().length]).toEqual([1, 0]);
});

test('the tools are capped, and a client that never lists again finds and runs the rest', async () => {
  const script = ['min', 'max', 'sum'].map((how) =>
    answer({ name: `${how}_total`, path: '/orders', sql: `SELECT ${how}(total) FROM data` }),
  );
  const { ask, client, recipeTools } = await openShop({ script, config: { learning: { max_tools: 2 } } });
  for (const question of ['smallest', 'smallest', 'largest', 'largest', 'turnover', 'turnover']) await ask(question);
  expect(await recipeTools()).toEqual(['r_max_total', 'r_min_total']);
  const { recipes } = await client.call('shop_search', { text: 'what is our turnover' });
  expect(recipes.map(({ name }) => name)).toEqual(['sum_total']);
  expect((await client.call('shop_execute', { recipe: 'sum_total' })).rows).toEqual([[6318]]);
});

test('names are unique, at most 64 letters, digits and underscores, and still reach their parameters', async () => {
  const long = 'orders_with_a_name_that_goes_on_and_on_far_past_what_any_client_takes';
  const plan = {
    name: `${long} one`,
    params: { 'price<': 50, $skip: 0, 'tag[n]': 3, [`${long}_a`]: 4, [`${long}_b`]: 6 },
    path: '/offers',
    query_params: { 'price<': '$price<', $skip: '$$skip', 'tag[n]': '$tag[n]' },
    sql: `SELECT $${long}_a AS a, $${long}_b AS b FROM data LIMIT 1`,
  };
  const { ask, client, shop } = await openShop({
    script: [
      answer(plan),
      answer({ ...TOP, name: `${long} two` }),
      answer({ ...plan, params: { ...plan.params, 'price<': 5, [`${long}_b`]: 9 } }),
    ],
  });
  for (const question of ['odd ones', 'odd ones', TOP_QUESTION, TOP_QUESTION]) {
    expect((await ask(question)).error).toBeUndefined();
  }
  const tools = (await client.tools()).filter(({ name }) => name.startsWith('r_'));
  const odd = tools.find(({ description }) => description?.includes('odd ones'));
  const params = Object.keys(odd?.inputSchema.properties ?? {});
  expect(params.slice(0, 3)).toEqual(['price_lt', 'skip', 'tag_n']);
  const names = [...tools.map(({ name }) => name), ...params];
  expect(new Set(names.filter((name) => /^\w{1,64}$/.test(name))).size).toBe(7);
  for (const { name } of tools) expect(`a-server-with-a-long-name:${name}`.length).toBeLessThanOrEqual(60);
  for (const { inputSchema } of tools)
    expect(JSON.stringify(inputSchema)).toMatch(/^\{"type":"object"(?!.*(\$ref|anyOf|oneOf))/);

  await ask('other odd ones');
  const reply = await client.call(odd?.name ?? '', { price_lt: 9, [params[4] ?? '']: 8 });
  expect(reply.rows).toEqual([[4, 8]]);
  expect(decodeURIComponent(shop.sent().at(-1) ?? '')).toMatch(/price<=9&.*tag\[n\]=3/);
});

async function serve(dir: string) {
  const server = launch(dir, ['serve', '--port', '0']);
  return { child: server.child, endpoint: new URL('/mcp/shop', await listening(server)).href };
}
