import { expect, it } from 'vitest';
import { failureOf } from '../support/mount.ts';
import { answer } from '../support/scripted-model.ts';
import { shopGateway } from './support.ts';

it('a follow-up sees the question and the plan before it, and fetches only what is new', async () => {
  const { gateway, ask, model } = await shopGateway([
    answer({ params: { status: 'paid' }, sql: 'SELECT count(*) FROM orders WHERE status = $status' }),
    answer({ sql: 'SELECT status FROM orders WHERE id = 2 AND status = $status' }),
    { text: 'Which ones?' },
  ]);
  const first = await ask('How many orders are paid?');
  const second = await gateway.query({ question: 'Is order 2 among them?', handle: first.handle });
  expect(second).toMatchObject({ rows: [['paid']], requests: 0, warnings: [] });
  expect(model.requests[1]?.last).toMatch(
    /Asked before: How many orders are paid\?\n.*FROM orders WHERE status = \$status/,
  );

  // The same words after another result mean something else, so nothing was learned from them.
  await gateway.query({ question: 'Is order 2 among them?', handle: second.handle });
  expect(model.requests[2]?.last).toMatch(/paid\?\nAsked before: Is order 2/);
  const stranger = { id: 'x', name: 'x', anonymous: false, scopes: 'all' } as const;
  const refused = await failureOf(gateway.query({ question: 'More?', handle: first.handle }, { caller: stranger }));
  expect(refused.code).toBe('not_found');
});

it("a follow-up and execute may build on a handle's steps", async () => {
  const { gateway, api } = await shopGateway([answer({ sql: 'SELECT max(id) FROM data' })], {
    upstream: () => [{ id: 1 }, { id: 30 }],
  });
  const { handle = '' } = await gateway.execute({ path: '/orders', sql: 'SELECT count(*) FROM data' });
  expect(await gateway.query({ question: 'The last one?', handle })).toMatchObject({ rows: [[30]], requests: 0 });
  const step = { name: 'one', path: '/orders/{id}', for_each: 'SELECT min(id) AS id FROM data' };
  const more = await gateway.execute({ handle, steps: [step], sql: 'SELECT max(_input.id) FROM one' });
  expect(more).toMatchObject({ rows: [[1]], requests: 1 });
  const both = { handle: more.handle ?? '', sql: 'SELECT count(*) > 0 FROM one, data' };
  expect((await gateway.execute(both)).rows).toEqual([[true]]);
  expect(api.requests.map(({ path }) => path)).toEqual(['/orders', '/orders/1']);
});

it('a time zone sets today for the model, and the days of SQL, also on the handle', async () => {
  const day = "SELECT created::DATE, current_date = (now() AT TIME ZONE 'Pacific/Kiritimati')::DATE FROM orders";
  const upstream = () => [{ id: 1, created: '2026-03-01T23:30:00Z' }];
  const { gateway, ask, model } = await shopGateway([answer({ sql: day })], {
    upstream,
    timezone: 'Pacific/Kiritimati',
  });
  expect((await ask()).rows).toEqual([['2026-03-02', true]]);
  const today = new Date(Date.now() + 14 * 3_600_000).toISOString().slice(0, 10);
  expect(model.requests[0]?.last).toContain(`Today is ${today} (Pacific/Kiritimati)`);

  const west = await gateway.execute({ sql: day, timezone: 'etc/gmt+12' });
  expect(west.rows).toEqual([['2026-03-01', false]]);
  expect((await gateway.execute({ handle: west.handle ?? '', sql: day })).rows).toEqual(west.rows);
  for (const timezone of ['Mars/Olympus', '+02:00', "UTC'; --"])
    expect((await failureOf(gateway.execute({ sql: day, timezone }))).message).toContain('such as Europe/Berlin');
});
