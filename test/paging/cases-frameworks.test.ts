import { describe, expect, test } from 'vitest';
import type { Handler } from '../support/mock-api.ts';
import { get, mountGraphql, mountRest, numbered } from '../support/mount.ts';
import { COUNT, expectFlagged, intOf, linkFrom, pageOf, positionOf, tokenOf, whole } from './support.ts';

type Query = Record<string, string | object>;

const ROWS = numbered(107);
const PAGED = { page: 'integer', per_page: 'integer' };
const SKIPPED = { offset: 'integer', limit: 'integer' };

async function count(query: Query, handler: Handler, step: object = {}, entry: object = {}) {
  const api = { operations: { 'GET /orders': entry } };
  const { run } = await mountRest({ '/orders': get(query) }, handler, { api });
  return run({ path: '/orders', sql: COUNT, ...step });
}

/** Cursor pages of 25, of which the third is replaced. */
function failingMidway(failure: object): Handler {
  return ({ query }) => {
    const start = positionOf(query.get('cursor'));
    const { rows, next } = pageOf(ROWS, start, 25);
    return start === 50 ? failure : { code: 0, msg: 'ok', data: rows, next_cursor: tokenOf(next) };
  };
}

describe('is read whole', () => {
  test.each<[string, Query, Handler, number]>([
    [
      'a filtered scan whose first pages are empty',
      { cursor: 'string' },
      ({ query }) => {
        const start = positionOf(query.get('cursor'));
        return start < 2 ? { items: [], scanned: 9, next_cursor: tokenOf(start + 1) } : { items: ROWS, scanned: 107 };
      },
      107,
    ],
    [
      'a cursor of a few letters',
      { cursor: 'string' },
      ({ query }) => (query.has('cursor') ? { data: ROWS.slice(7) } : { data: ROWS.slice(0, 7), next_cursor: 'abc' }),
      107,
    ],
    [
      "OData's $top, which limits the whole list",
      { $top: 'integer', $skip: 'integer' },
      (request) => {
        const [skip, top] = [intOf(request, '$skip'), intOf(request, '$top', 5000)];
        const { rows, next } = pageOf(numbered(1203), skip, Math.min(top, 100));
        const link = next && top > 100 ? linkFrom(request, { $top: top - 100, $skip: next }) : undefined;
        return { value: rows, '@odata.nextLink': link };
      },
      1203,
    ],
    [
      'pages that start by the size asked for and are cut to a cap',
      PAGED,
      (request) => pageOf(numbered(307), (intOf(request, 'page', 1) - 1) * intOf(request, 'per_page', 50), 50).rows,
      307,
    ],
    [
      "PHP's later pages, which are objects keyed by index",
      { page: 'integer' },
      (request) => {
        const start = (intOf(request, 'page', 1) - 1) * 15;
        const { rows } = pageOf(ROWS, start, 15);
        return { last_page: 8, data: start ? Object.fromEntries(rows.map((row) => [row.id - 1, row])) : rows };
      },
      107,
    ],
    [
      'a bundle that has an id of its own',
      {},
      (request) => {
        const { rows, next } = pageOf(ROWS, intOf(request, 'at'), 13);
        return {
          id: 'b-1',
          link: next ? [{ relation: 'next', url: linkFrom(request, { at: next }) }] : [],
          entry: rows,
        };
      },
      107,
    ],
    [
      'the one of two lists that a total names',
      SKIPPED,
      (request) => ({
        accounts: numbered(3),
        payments: pageOf(ROWS, intOf(request, 'offset'), 50).rows,
        total_payments: 107,
      }),
      107,
    ],
    [
      'an envelope written as a pair',
      { page: 'integer' },
      (request) => [
        { page: intOf(request, 'page', 1), total: 107 },
        pageOf(ROWS, (intOf(request, 'page', 1) - 1) * 50, 50).rows,
      ],
      107,
    ],
    [
      "an envelope that is an array's only item",
      { page: 'integer' },
      (request) => [{ total: 107, data: pageOf(ROWS, (intOf(request, 'page', 1) - 1) * 50, 50).rows }],
      107,
    ],
    [
      "the same from MongoDB's $facet, where the total is in a list too",
      SKIPPED,
      (request) => [{ metadata: [{ total: 107 }], data: pageOf(ROWS, intOf(request, 'offset'), 50).rows }],
      107,
    ],
    ['no rows, from $facet', {}, () => [{ metadata: [], data: [] }], 0],
    ['a list of one group, which has a name of its own', {}, () => [{ name: 'a', total: 3, items: numbered(3) }], 1],
    [
      'a short page with a link to the same path, in another language',
      {},
      (request) => {
        const { rows, next } = pageOf(ROWS, (intOf(request, 'pagina', 1) - 1) * 12, 12);
        return { resultados: rows, siguiente: next ? linkFrom(request, { pagina: next / 12 + 1 }) : null };
      },
      107,
    ],
    [
      'a short page with a token that has the name of an argument',
      { zork: 'string' },
      ({ query }) => {
        const { rows, next } = pageOf(ROWS, positionOf(query.get('zork')), 12);
        return { blobs: rows, zork: tokenOf(next) };
      },
      107,
    ],
    [
      'an API that pages from 0, and only when it is asked for a page',
      PAGED,
      (request) => {
        const [page, size] = [intOf(request, 'page'), intOf(request, 'per_page', 25)];
        return request.query.has('page') ? pageOf(numbered(307), page * size, size).rows : numbered(307);
      },
      307,
    ],
    [
      'the same, with rows that have no ids',
      PAGED,
      (request) => {
        const all = numbered(307).map(({ id }) => ({ n: id }));
        const [page, size] = [intOf(request, 'page'), intOf(request, 'per_page', 25)];
        return request.query.has('page') ? pageOf(all, page * size, size).rows : all;
      },
      307,
    ],
    ['no rows, beside a list of schemas', {}, () => ({ schemas: ['urn:ListResponse'], totalResults: 0 }), 0],
    ['no rows, counted in the details', {}, () => ({ meta: { result_count: 0 } }), 0],
    [
      'a short list that is not sorted by the key of since_id',
      { since_id: 'integer' },
      (request) =>
        numbered(7)
          .toReversed()
          .filter(({ id }) => id > intOf(request, 'since_id')),
      7,
    ],
    [
      'notes whose page is a column and a filter',
      { page: 'integer' },
      ({ query }) =>
        numbered(20)
          .map(({ id }) => ({ page: 1 + (id % 4), text: `note ${id}` }))
          .filter(({ page }) => !query.has('page') || page === Number(query.get('page'))),
      20,
    ],
  ])('%s', async (_, query, handler, length) => {
    expect(await count(query, handler)).toMatchObject(whole(length));
  });

  test("Laravel's links, which leave out the filter and the size", async () => {
    const handler: Handler = (request) => {
      const all = numbered(407).filter(({ id }) => !request.query.has('odd') || id % 2 === 1);
      const [page, size] = [intOf(request, 'page', 1), intOf(request, 'per_page', 15)];
      const { rows, next } = pageOf(all, (page - 1) * size, size);
      return { data: rows, next_page_url: next ? `/orders?page=${page + 1}` : null };
    };
    expect(await count({ ...PAGED, odd: 'integer' }, handler, { query_params: { odd: 1 } })).toMatchObject(whole(204));
  });

  test('a chapter, without the next one that it links to', async () => {
    const paths = { '/chapters/{n}/verses': { get: { parameters: [{ name: 'n', in: 'path', required: true }] } } };
    const { run, requests } = await mountRest(paths, () => ({ verses: numbered(7), next: '/chapters/2/verses' }));
    expect(await run({ path: '/chapters/1/verses', sql: COUNT })).toMatchObject(whole(7));
    expect(requests).toHaveLength(1);
  });

  test('a connection that has only edges', async () => {
    const sdl = `type Order { id: Int } type Edge { cursor: String node: Order } type Orders { edges: [Edge] }
      type Query { orders(first: Int, after: String): Orders }`;
    const orders = ({ after = '' }) => ({
      edges: pageOf(ROWS, positionOf(after), 50).rows.map((node) => ({ node, cursor: tokenOf(node.id) })),
    });
    const { run } = await mountGraphql(sdl, { orders });
    const result = await run({
      query: '{ orders { edges { node { id } } } }',
      sql: 'SELECT max(COLUMNS(*)) FROM data',
    });
    expect(result).toMatchObject(whole(107));
  });

  test('a GraphQL cursor that only the config names', async () => {
    const sdl =
      'type Blob { id: Int } type Page { blobs: [Blob] frob: String } type Query { things(zork: String): Page }';
    const things = ({ zork = '' }) => {
      const { rows, next } = pageOf(ROWS, positionOf(zork), 25);
      return { blobs: rows, frob: tokenOf(next) };
    };
    const api = { operations: { things: { paging: { cursor: 'zork', next: 'frob' } } } };
    const { run } = await mountGraphql(sdl, { things }, { api });
    expect(await run({ query: '{ things { blobs { id } } }', sql: COUNT })).toMatchObject(whole(107));
  });
});

describe('is flagged', () => {
  test.each<[string, Query, Handler, RegExp]>([
    [
      'a message in the place of a later page',
      { cursor: 'string' },
      failingMidway({ message: 'Cursor expired' }),
      /expired/,
    ],
    [
      'a code beside null',
      { cursor: 'string' },
      failingMidway({ code: 10_429, msg: 'too frequent', data: null }),
      /frequent/,
    ],
    [
      'an offset that counts pages',
      SKIPPED,
      (request) => pageOf(ROWS, intOf(request, 'offset') * 50, 50).rows,
      /offset/,
    ],
    ['an empty page whose token nothing takes', {}, () => ({ items: [], next_token: 'abc123' }), /next_token/],
    [
      'a search that ends at its window, with only an estimate',
      SKIPPED,
      (request) => ({ hits: pageOf(numbered(1000), intOf(request, 'offset'), 500).rows, estimatedTotalHits: 1000 }),
      /estimatedTotalHits/,
    ],
  ])('%s', (_, query, handler, cause) => expectFlagged(count(query, handler), cause));

  test('a list in a row, whose link stands beside it', () => {
    const value = [{ id: 1, lines: numbered(10), 'lines@odata.nextLink': '/orders(1)/lines?$skip=10' }];
    return expectFlagged(
      count({}, () => ({ value }), { sql: 'SELECT sum(len(lines)) FROM data' }),
      /data\.lines/,
    );
  });

  test('a 404 after a full page, until the config names the page argument', async () => {
    const handler: Handler = (request) => {
      const { rows } = pageOf(numbered(50), (intOf(request, 'page', 1) - 1) * 25, 25);
      return rows.length > 0 ? rows : new Response('', { status: 404 });
    };
    await expectFlagged(count({ page: 'integer' }, handler), /paging: \{ page: page, first_page: 1 \}/);
    expect(await count({ page: 'integer' }, handler, {}, { paging: { page: 'page' } })).toMatchObject(whole(50));
  });
});

test('an entry that still has its placeholder is refused', () =>
  expect(count({}, () => [], {}, { paging: { page: '...' } })).rejects.toThrow(/placeholder/));
