import { expect, it } from 'vitest';
import { sqlIn } from '../../src/agent/model/sql-output.ts';
import { failureOf } from '../support/mount.ts';
import { answer } from '../support/scripted-model.ts';
import { shopGateway } from './support.ts';

const PAID = "SELECT count(*) FROM orders WHERE status = 'paid'";
const output = { model: { output: 'sql' } };

it.each([
  [`\`\`\`sql\n${PAID}\n\`\`\`\nThis counts them.`, PAID],
  [`\`\`\`\nSELECT 1\n\`\`\` No, rather: \`\`\`sql ${PAID}`, PAID],
  [`Here it is:\n${PAID};\nSelect what you like from it.`, PAID],
  ['with t as (select 1)\nselect * from t', 'with t as (select 1)\nselect * from t'],
  [`The query is: WITH t AS (SELECT 1)\n${PAID}\n\nThis counts them.`, `WITH t AS (SELECT 1)\n${PAID}`],
  [`Run \`${PAID}\` for that.`, PAID],
  ['With these tables, I cannot tell.', undefined],
  ['Select a member first. From the schema, there is no phone.', undefined],
])('finds the query in %j', (text, sql) => {
  expect(sqlIn(text)).toBe(sql);
});

it('output: sql sends tables and no tools, corrects an error, and learns the plan', async () => {
  const { ask, model } = await shopGateway(
    [{ text: 'SELECT count(*) FROM order_list' }, { text: `SELECT 1;</think>${PAID}` }],
    output,
  );
  expect(await ask('How many are paid?')).toMatchObject({ rows: [[20]], complete: true, usage: { model_calls: 2 } });
  const [first, second] = model.requests;
  expect(first?.prompt).toContain('CREATE TABLE orders (id BIGINT, status VARCHAR, note VARCHAR);');
  expect(first?.prompt).not.toContain('refund');
  expect(Object.keys(first?.body ?? {}).sort()).toEqual(['messages', 'model']);
  expect(second?.messages.at(-1)).toMatchObject({ role: 'user', content: expect.stringContaining('shop.orders') });
  await expect.poll(async () => (await ask('How many are paid?')).usage?.model_calls).toBe(0);
});

it('output: sql passes words on, and plans no write', async () => {
  const { ask, gateway, api } = await shopGateway(
    [{ text: 'No column has that.' }, { text: 'DELETE FROM orders' }],
    output,
  );
  expect(await ask('What is the weather?')).toMatchObject({ answer: 'No column has that.', complete: false });
  expect(await ask('Delete them all')).toMatchObject({ answer: expect.stringContaining('only read'), rows: [] });
  expect((await failureOf(gateway.mutate({ request: 'Refund order 1' }))).message).toContain('plans only reads');
  expect(api.requests).toEqual([]);
});

it('a tool call may be SQL alone, under any name, and becomes a recipe with params', async () => {
  const plan = {
    name: 'orders',
    params: '{"status":"paid"}',
    sql: 'SELECT count(*) FROM orders WHERE status = $status',
  };
  const { ask, gateway } = await shopGateway([answer(plan)]);
  expect(await ask('How many orders are paid?')).toMatchObject({ rows: [[20]], warnings: [] });
  await expect.poll(() => gateway.recipes()).toMatchObject([{ name: 'orders', apis: ['shop'] }]);
  expect((await gateway.execute({ recipe: 'orders', params: { status: 'open' } })).rows).toEqual([[10]]);
});
