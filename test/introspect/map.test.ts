import fc from 'fast-check';
import { expect, test } from 'vitest';
import { charsFor } from '../../src/introspect/describe/detail.ts';
import { branchesOf, overview } from '../../src/introspect/describe/overview.ts';
import { printTree } from '../../src/introspect/describe/path-tree.ts';
import { describeForModel } from '../../src/introspect/describe/prompt-context.ts';
import { searchOperations } from '../../src/introspect/search/search-operations.ts';
import { requiredOf, routesOf, tablesNamed } from '../../src/introspect/tables/tables.ts';
import { entriesInMap, withoutMarks } from '../support/read-map.ts';
import { shopSpec, trackerSdl } from './fixtures.ts';
import { loadSdl, loadSpec, openapi } from './support.ts';

const range = (count: number) => Array.from({ length: count }, (_, at) => at);
const specOf = (paths: readonly string[], more: object = {}) =>
  openapi({ ...Object.fromEntries(paths.map((path) => [path, { get: {} }])), ...more });
/** Ten areas of thirty lists each. */
const DEEP = range(300).map((at) => `/v1/area${at % 10}/{id}/list${at}`);

test('a small API has a line for each operation, with its table', async () => {
  expect(overview([await loadSpec(shopSpec())], 500)).toContain(
    '5 operations:\nshop.orders = GET /orders - List orders\nshop.orders(id := ?) = GET /orders/{id} - Get an order\n',
  );
});

test('a large API is a tree of all its reads, in the stable part of the prompt', async () => {
  const { stable } = describeForModel([await loadSpec(shopSpec(500))], 'orders', { tokens: 4000, writes: false });
  expect(stable).toContain('505 operations:\nGET: orders[{id}] customers[{id}/shipments] stock widgets0 ');
  expect(entriesInMap(stable)).toHaveLength(505);
});

test("each entry gives its table's name and required arguments by the stated rule, and search finds it", async () => {
  const q = { name: 'q', in: 'query', required: true, schema: { type: 'string' } };
  const paths = ['/', '/api/v1/users/', '/api/v1/users/{id}/ssh-keys.json', '/api/v1/chat.list', '/api/v1/delta()'];
  const rest = await loadSpec(specOf([...paths, ...DEEP], { '/api/v1/search': { get: { parameters: [q] } } }));
  for (const catalog of [rest, await loadSdl(trackerSdl(300))]) {
    const entries = entriesInMap(overview([catalog], 3000));
    expect(entries).toHaveLength(catalog.operations.filter(({ access }) => access === 'read').length);
    for (const entry of entries.filter((each) => !/\d\d$/.test(each))) {
      const name =
        withoutMarks(entry)
          .replace(/\{\w+\}/g, '')
          .match(/\w+/g)
          ?.join('_') ?? '';
      const required = entry.match(/(?<=[{?])\w+/g) ?? [];
      const route = tablesNamed(catalog, name)
        .flatMap(routesOf)
        .find(
          (each) =>
            requiredOf(each)
              .map((argument) => argument.name)
              .join() === required.join(),
        );
      const [hit] = searchOperations([catalog], entry.slice(1), { limit: 1, writes: false });
      expect(hit?.operation ?? 'no hit', entry).toBe(route?.operation.id);
    }
  }
});

test('hidden and blocked operations are in no map, and allowlisted writes only when they are wanted', async () => {
  const catalogs = [
    await loadSpec(shopSpec(200), {
      hide: ['GET /customers/*/shipments'],
      allow: { writes: ['POST /orders/*/refund'] },
    }),
    await loadSdl(trackerSdl(200), { hide: ['project'], allow: { writes: ['closeTicket'] } }, { name: 'tracker' }),
  ];
  for (const print of [
    overview,
    (...[all, ...rest]: Parameters<typeof overview>) => branchesOf(all, '/*', rest[0], rest[1] ?? false),
  ]) {
    expect(print(catalogs, 3000, false)).not.toMatch(/shipments|project|refund|closeTicket|DELETE|wipe/);
    const withWrites = print(catalogs, 3000, true);
    expect(withWrites).toContain('\nPOST: orders/{id}/refund\n');
    expect(withWrites).toContain('\nmutation: closeTicket');
    expect(withWrites).not.toMatch(/shipments|project|DELETE|wipe/);
  }
});

test('a map that does not fit folds its branches, and a search opens one', async () => {
  const catalogs = [await loadSpec(specOf(DEEP))];
  const folded = overview(catalogs, 250);
  for (const area of range(10)) expect(folded).toMatch(new RegExp(`area${area}/\\{id\\}\\(.*…\\d+\\)`));
  for (const text of ['v1/area3/*', '/v1/area3/{id}/*', 'area3_*', 'shop.area3*']) {
    expect(entriesInMap(branchesOf(catalogs, text, 300, false))).toEqual(DEEP.filter((path) => path.includes('area3')));
  }
  expect(branchesOf(catalogs, 'SELECT * FROM *area3* nowhere/*', 300, false)).toBe('');
});

test('writes are folded before reads are', async () => {
  const spec = openapi(Object.fromEntries(DEEP.map((path) => [path, { get: {}, post: {}, put: {} }])));
  const map = overview([await loadSpec(spec, { allow: { writes: ['* /**'] } })], 1300, true);
  expect(entriesInMap(map)).toHaveLength(300);
  expect(map).toMatch(/^POST: .*…\d/m);
});

test('many APIs share the budget, down to their names', async () => {
  const [small, large] = [
    await loadSpec(shopSpec()),
    await loadSpec(specOf(DEEP), { description: 'Words. '.repeat(99) }),
  ];
  const many = range(60).map((at) => ({ ...large, config: { ...large.config, name: `api${at}` } }));
  for (const tokens of [100, 400, 2000]) {
    for (const count of [1, 5, 60]) {
      expect(overview([...many.slice(0, count), small], tokens).length).toBeLessThanOrEqual(charsFor(tokens));
    }
  }
  expect(overview([large, small], 600)).toContain('shop.customers_shipments(id := ?)');
  expect(overview(many, 100)).toMatch(/^APIs: api0, api1, .*…\d+ more\. Search/);
  expect(entriesInMap(branchesOf(many, 'api59.*', 3000, false))).toHaveLength(300);
});

test('a tree keeps to its room, and names or counts every path once', () => {
  const path = fc.array(fc.constantFrom('a', 'bb', '{id}', 'c-d', 'e()'), { minLength: 1, maxLength: 4 });
  const paths = fc.uniqueArray(path, { selector: String, minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(paths, fc.integer({ min: 5, max: 300 }), (all, chars) => {
      const tree = printTree(
        all.map((segments, at) => ({ segments, suffix: '', isCentral: at === 0 })),
        chars,
      );
      const named = entriesInMap(`GET: ${tree}`);
      const folded = (tree.match(/(?<=…)\d+/g) ?? []).reduce((sum, count) => sum + Number(count), 0);
      expect(tree.length).toBeLessThanOrEqual(chars);
      expect(all.map((segments) => `/${segments.join('/')}`)).toEqual(expect.arrayContaining(named));
      expect(named.length + folded).toBe(all.length);
    }),
    { seed: 17 },
  );
});
