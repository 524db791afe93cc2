import { cp, readFile } from 'node:fs/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { localCaller } from '../../src/caller.ts';
import { parseApi } from '../../src/config/load.ts';
import { Handles } from '../../src/gateway/handles.ts';
import { targetSpace } from '../../src/gateway/target-space.ts';
import { scratchDir } from '../support/mcp.ts';
import type { Handler } from '../support/mock-api.ts';
import { get, mountRest } from '../support/mount.ts';

// Sluice 0.1.0 wrote these fixtures: the folder as its state, and the handle to Redis. They must never be written anew.
const STATE = new URL('../fixtures/state-format-1', import.meta.url);
const HANDLES = new URL('../fixtures/handles-format-1.json', import.meta.url);
/** Just after they were written, and so before the idempotency record expires. */
const THEN = 1799070180000;
const LONG_NAME = 'customers_who_spent_the_most_on_orders_with_one_given_status';

const PATHS = {
  '/orders': get({ status: { type: 'string', enum: ['paid', 'pending'] } }),
  '/orders/{id}/refund': { post: {} },
};
const orders: Handler = ({ query }) => [{ id: 1, customer: 'Ada', total: query.get('status') === 'paid' ? 30 : 7 }];

async function upgraded() {
  vi.useFakeTimers({ toFake: ['Date'], now: THEN });
  onTestFinished(() => void vi.useRealTimers());
  const state = await scratchDir();
  await cp(STATE, state, { recursive: true });
  const mounted = await mountRest(PATHS, orders, {
    api: { allow: { writes: ['POST /orders/*/refund'] } },
    config: { state },
  });
  await mounted.gateway.catalogs();
  return mounted;
}

test('an idempotency record gives its whole result, and nothing is written again', async () => {
  const { gateway, requests } = await upgraded();
  const body = { reason: 'late', note: '' };
  expect(await gateway.mutate({ method: 'POST', path: '/orders/2/refund', body, idempotency_key: 'refund-2' })).toEqual(
    {
      columns: ['id', 'refunded'],
      rows: [[2, true]],
      row_count: 1,
      truncated: false,
      complete: true,
      warnings: [],
      requests: 1,
      handle: 'h_f9b2cc7595ea490492b8c2397d728fcc',
      writes: [
        {
          api: 'shop',
          operation: 'POST /orders/{id}/refund',
          method: 'POST',
          url: 'http://127.0.0.1:41211/orders/2/refund',
          body: JSON.stringify(body),
          outcome: 'done',
          status: 200,
        },
      ],
    },
  );
  expect(requests).toEqual([]);
});

test('a learned recipe keeps its name of 60 characters, its uses, its params and its question', async () => {
  const { gateway, rows } = await upgraded();
  expect(await gateway.recipes()).toMatchObject([{ name: LONG_NAME, listed: true, uses: 2 }]);
  expect(await rows({ recipe: LONG_NAME, params: { status: 'pending' } })).toEqual([['Ada', 7]]);
  expect(await gateway.query({ question: 'Top 1 customers by paid orders' })).toMatchObject({
    recipe: LONG_NAME,
    rows: [['Ada', 30]],
  });
});

test('a shared handle gives its owner, and nobody else, the plan that fetches its tables', async () => {
  const { gateway, rows, targets } = await upgraded();
  const stored: Record<string, string> = JSON.parse(await readFile(HANDLES, 'utf8'));
  const [handle, record] = Object.entries(stored)[0] ?? expect.unreachable();
  await gateway.store.set('handles', handle, record);
  const handles = new Handles({ memory: 1 << 20, shared: gateway.store, currentCatalogs: () => [] });

  expect(await handles.find(handle, { ...localCaller, id: 'other' }, () => {})).toBeUndefined();
  const found = await handles.find(handle, localCaller, () => {});
  expect(found).toEqual({ plan: JSON.parse(record).plan });
  expect(await rows(found ?? {})).toEqual([['Ada', 30]]);
  expect(targets()).toEqual(['/orders?status=paid']);
});

test.each([
  [{ openapi: 'http://a/o.json' }, '0a146740e09706da95d5cf619fe8ce95'],
  [{ graphql: 'http://a/g' }, '671ea010375b6a7e8445e969d4c6550d'],
])('the recipes of an API named in headers are looked for where 0.1.0 stored them: %o', (location, space) => {
  expect(targetSpace(parseApi('h', { ...location, headers: { a: 'b' } }, '.'))).toBe(space);
});
