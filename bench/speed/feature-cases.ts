import assert from 'node:assert/strict';
import { answer, scriptedModel } from '../../test/support/scripted-model.ts';
import { figure } from '../rig/figures.ts';
import { topFive, topFiveSql } from '../rig/orders.ts';
import { fanOutPlan, graphqlPlan, listPlan } from '../rig/plans.ts';
import type { Line } from './line.ts';
import { race, type Work } from './race.ts';
import { type Case, checked, recipe, warmUp } from './stage.ts';

const DELAY = 20;
const hundred = (work: (at: number) => Work) => async () => {
  for (let at = 0; at < 100; at++) await work(at)();
};

/** Each way to ask, and each way to fetch. */
export const FEATURE_CASES: Record<string, Case> = {
  async pages(stage) {
    const client = await stage.warmSluice();
    const list = (route: 'pages' | 'feeds', delay: number) =>
      checked(client, 'execute', listPlan(route, 10_000, { delay }), topFive(10_000));
    const inTurn = (delay: number) => hundred((at) => stage.bare(`/pages/10000?delay=${delay}&page=${at + 1}`, 100));
    const slow = await race({ sluice: list('pages', DELAY), reference: inTurn(DELAY) });
    const { numbered, cursor, reference } = await race({
      numbered: list('pages', 0),
      cursor: list('feeds', 0),
      reference: inTurn(0),
    });
    const against = 'fetches in turn';
    return [
      { label: `100 pages with a total, ${DELAY} ms each`, against, ...slow, target: { faster: 6 } },
      { label: '100 pages with a total, no delay', sluice: numbered, against, reference },
      { label: '100 pages by cursor, no delay', sluice: cursor, against, reference },
    ];
  },

  async 'for-each'(stage) {
    const times = await race({
      sluice: checked(await stage.warmSluice(), 'execute', fanOutPlan(100, { delay: DELAY }), topFive(100)),
      reference: hundred((id) => stage.bare(`/orders/${id}?delay=${DELAY}`)),
    });
    return [
      {
        label: `100 \`for_each\` calls, ${DELAY} ms each`,
        against: 'fetches in turn',
        ...times,
        target: { faster: 6 },
      },
    ];
  },

  async tables(stage) {
    const client = await stage.warmSluice();
    const over = (tables: string) => ({ sql: topFiveSql().replace('FROM data', `FROM ${tables}`) });
    const cases = [
      ['20 rows', 20, over('shop.batches(size := 20)'), listPlan('batches', 20)],
      ['100,000 rows', 100_000, over('shop.batches(size := 100000)'), listPlan('batches', 100_000)],
      ['5 correlated calls', 5, over('range(5) r, shop.orders(id := r.range)'), fanOutPlan(5, {})],
      ['100 correlated calls', 100, over('range(100) r, shop.orders(id := r.range)'), fanOutPlan(100, {})],
    ] as const;
    const lines: Line[] = [];
    for (const [label, size, sql, steps] of cases) {
      const times = await race({
        sluice: checked(client, 'execute', sql, topFive(size)),
        reference: checked(client, 'execute', steps, topFive(size)),
      });
      lines.push({ label: `Only SQL, ${label}`, against: 'the same as steps', ...times, target: { within: 1.15 } });
    }
    return lines;
  },

  async graphql(stage) {
    const { shop } = stage.setting;
    const apis = { shop: { openapi: `${shop}/openapi.json` }, graph: { graphql: `${shop}/graphql` } };
    const client = await stage.warmSluice({ apis });
    const lines: Line[] = [];
    for (const size of [20, 10_000]) {
      const times = await race({
        sluice: checked(client, 'execute', graphqlPlan(size), topFive(size)),
        reference: checked(client, 'execute', listPlan('feeds', size), topFive(size)),
      });
      lines.push({ label: `GraphQL, ${figure(size)} rows, 100 a page`, against: 'REST by cursor', ...times });
    }
    return lines;
  },

  async query(stage) {
    const model = await scriptedModel(() => answer(listPlan('batches', 20)));
    stage.defer(() => model.close());
    const client = await stage.warmSluice({ model: { name: 'instant', base_url: model.url } });
    const { planned, matched, executed, reference } = await race({
      planned: checked(client, 'query', { question: 'Which five buyers lead?', fresh: true }, topFive(20)),
      matched: checked(client, 'query', { question: 'Who spent the most in the batch of 20 orders?' }, topFive(20)),
      executed: checked(client, 'execute', listPlan('batches', 20), topFive(20)),
      reference: recipe(client, 20),
    });
    const common = { against: 'the recipe call', reference };
    return [
      { label: '`execute`, 20 rows', sluice: executed, ...common },
      { label: '`query` that matches a recipe', sluice: matched, ...common },
      { label: '`query` planned by an instant model', sluice: planned, ...common },
    ];
  },

  async search(stage) {
    const { githubSpec, shop } = stage.setting;
    if (!githubSpec) return [];
    const apis = { shop: { openapi: `${shop}/openapi.json` }, github: { openapi: githubSpec, base_url: shop } };
    const client = await stage.warmSluice({ apis });
    const search = async () => {
      const { text } = await client.call('search', { text: 'issues of a repository' });
      assert(text.includes('GET /repos/{owner}/{repo}/issues '), text);
    };
    const times = await race({ sluice: search, reference: recipe(client, 20) });
    return [{ label: "`search` in GitHub's spec", against: 'the recipe call', ...times }];
  },

  async 'tools-list'(stage) {
    const listing = async (count: number) => {
      const api = { openapi: `${stage.setting.shop}/openapi.json` };
      const names = ['shop', ...Array.from({ length: count - 1 }, (_, at) => `api${at}`)];
      const client = await stage.warmSluice({ apis: Object.fromEntries(names.map((name) => [name, api])) });
      const list = async () => assert.deepEqual(await client.tools(), ['query', 'search', 'execute', 'r_top_five']);
      await warmUp(list);
      return { list, call: recipe(client, 20) };
    };
    const [one, many] = [await listing(1), await listing(200)];
    return [
      {
        label: '`tools/list`, 200 APIs',
        against: '1 API',
        ...(await race({ sluice: many.list, reference: one.list })),
      },
      {
        label: 'Recipe, 20 rows, 200 APIs',
        against: '1 API',
        ...(await race({ sluice: many.call, reference: one.call })),
      },
    ];
  },
};
