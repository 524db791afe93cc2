import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { get, listOf, mountRest } from '../support/mount.ts';

const STRINGS = { type: 'array', items: { type: 'string' } };
const one = (parameter: object, path = '/x') => mountRest({ [path]: { get: { parameters: [parameter] } } }, () => []);

describe('parameter styles', () => {
  test.each([
    [{ schema: STRINGS }, ['s', 'm'], 'v=s&v=m'],
    [{ schema: STRINGS, explode: false }, ['s', 'm,l'], 'v=s,m%2Cl'],
    [{ schema: STRINGS, style: 'pipeDelimited' }, ['s', 'm'], 'v=s|m'],
    [{ schema: STRINGS, style: 'spaceDelimited' }, ['s', 'm'], 'v=s%20m'],
    [{ schema: { type: 'object' }, style: 'deepObject' }, { a: 1, b: { c: 'x' } }, 'v[a]=1&v[b][c]=x'],
    [{ schema: { type: 'object' } }, { a: 1, b: 2 }, 'a=1&b=2'],
    [{ schema: { type: 'boolean' } }, true, 'v=true'],
    [{ schema: { type: 'integer' } }, 9300000000000000001n, 'v=9300000000000000001'],
    [{ schema: { type: 'string' } }, '$$5 & #1+', 'v=%245%20%26%20%231%2B'],
    [{ content: { 'application/json': { schema: { type: 'object' } } } }, { a: 1 }, 'v=%7B%22a%22%3A1%7D'],
  ])('%o', async (declared, v, wire) => {
    const { run, targets } = await one({ name: 'v', in: 'query', ...declared });
    await run({ path: '/x', query_params: { v } });
    expect(targets()).toEqual([`/x?${wire}`]);
  });

  test.each([
    [{}, '/x/a,b'],
    [{ style: 'label', explode: true }, '/x/.a.b'],
    [{ style: 'matrix', explode: true }, '/x/;v=a;v=b'],
  ])('in a path: %o', async (declared, wire) => {
    const { run, targets } = await one({ name: 'v', in: 'path', schema: STRINGS, ...declared }, '/x/{v}');
    await run({ path: '/x/{v}', path_params: { v: ['a', 'b'] } });
    expect(targets()).toEqual([wire]);
  });
});

describe('paths', () => {
  const files = () => mountRest({ '/files/{name}': get({ rev: 'string' }), '/files/recent': get() }, () => ({ id: 1 }));

  test('a value is one encoded segment', async () => {
    const { run, targets } = await files();
    await run({ path: '/files/{name}', path_params: { name: 'q1/q2?draft' } });
    expect(targets()).toEqual(['/files/q1%2Fq2%3Fdraft']);
  });

  test('the ways that people write one all work', async () => {
    const { run, targets } = await files();
    await run({ path: '/files/a b?rev=2' });
    await run({ path: 'get /files/{other}/', path_params: { other: 'b' } });
    await run({ path: '/files/$n', params: { n: 'c' } });
    await run({ path: 'files/{name}', params: { name: '$d' } });
    expect(targets()).toEqual(['/files/a%20b?rev=2', '/files/b', '/files/c', '/files/%24d']);
  });

  test.each([
    { path: '/files/{name}', path_params: { name: '..' } },
    { path: '/files/{name}', path_params: { name: '' } },
    { path: '/files/{name}', path_params: { name: null } },
    { path: '/files/%2e%2e' },
    { path: 'http://127.0.0.1:1/files/a' },
    { path: '//127.0.0.1:1/files/a' },
  ])('%j is refused', async (plan) => {
    const { failure, requests } = await files();
    expect(['blocked', 'invalid_plan']).toContain((await failure(plan)).code);
    expect(requests).toEqual([]);
  });

  test('any text stays one value', async () => {
    const { run, requests } = await files();
    const property = fc.asyncProperty(fc.string({ minLength: 1, unit: 'grapheme' }), fc.string(), async (tail, rev) => {
      await run({ path: '/files/{name}', params: { name: `a${tail}`, rev }, query_params: { rev: '$rev' } });
      const sent = requests.at(-1);
      expect(sent?.path.split('/').map(decodeURIComponent)).toEqual(['', 'files', `a${tail}`]);
      expect([...(sent?.query ?? [])]).toEqual([['rev', rev]]);
    });
    await fc.assert(property, { seed: 5, numRuns: 40 });
  });
});

describe('bodies', () => {
  test.each([
    ['application/json', { id: 'inner' }, '{"id":"inner"}'],
    ['application/json', [1, 9007199254740993n], '[1,9007199254740993]'],
    ['application/merge-patch+json', { note: null }, '{"note":null}'],
    ['application/x-www-form-urlencoded', { a: 'x y', b: [1, 2] }, 'a=x%20y&b=1&b=2'],
    ['text/plain', 'as is', 'as is'],
  ])('%s %o', async (type, body, wire) => {
    const post = { requestBody: { content: { [type]: { schema: {} } } } };
    const { run, requests } = await mountRest({ '/x/{id}': { post } }, () => [], {
      api: { allow: { reads: ['POST /x/*'] } },
    });
    await run({ method: 'post', path: '/x/{id}', path_params: { id: 'outer' }, body });
    expect(requests).toMatchObject([{ target: '/x/outer', body: wire, headers: { 'content-type': type } }]);
  });

  test('multipart', async () => {
    const post = { requestBody: { content: { 'multipart/form-data': { schema: {} } } } };
    const { run, requests } = await mountRest({ '/x': { post } }, () => [], { api: { allow: { reads: ['POST /x'] } } });
    await run({ method: 'POST', path: '/x', body: { a: 'one\r\n--two', n: 2 } });
    const form = await new Response(requests[0]?.body, {
      headers: { 'content-type': String(requests[0]?.headers['content-type']) },
    }).formData();
    expect([...form]).toEqual([
      ['a', 'one\r\n--two'],
      ['n', '2'],
    ]);
  });
});

describe('a plan is checked before any request', () => {
  const orders = get(
    { status: { type: 'string', enum: ['paid', 'open'] }, year: 'integer' },
    listOf({ id: 'integer', total: 'number' }),
  );
  const headers = ['X-Trace', 'X-Tenant', 'Authorization'].map((name) => ({
    name,
    in: 'header',
    schema: { type: 'string' },
  }));
  const shop = () =>
    mountRest(
      { '/orders': orders, '/traced': { get: { parameters: headers } } },
      () => [{ id: 1, total: 2, note: 'late' }],
      {
        api: { auth: { bearer: 'api-token-1' }, headers: { 'X-Tenant': 'acme' } },
      },
    );

  test.each([
    [{ path: '/order' }, 'Did you mean "GET /orders"'],
    [{ path: '/orders', query_param: {} }, 'Did you mean "query_params"'],
    [{ path: '/orders', query_params: { staus: 'paid' } }, 'Did you mean "status"'],
    [{ path: '/orders', query_params: { status: 'Paid' } }, 'one of: paid, open'],
    [{ path: '/orders', query_params: { year: 'last' } }, 'type integer'],
    [{ path: '/orders', query_params: { year: '$yaer' }, params: { year: 1 } }, 'Did you mean "year"'],
    [{ path: '/orders', sql: 'SELECT sum(totl) FROM data' }, 'total'],
    [{ path: '/orders', sql: 'SELECT * FROM orders' }, 'The tables are: data'],
    [{ path: '/orders', sql: 'SELECT * FROM data LIMIT $n' }, '$n'],
    [{ path: '/orders', sql: 'SELECT no_such(id) FROM data' }, 'no_such'],
    [{ path: '/orders', sql: 'DELETE FROM data' }, 'SELECT'],
    [{ path: '/orders', api: 'shpo' }, 'Did you mean "shop"'],
    [{ path: '/orders', method: 'DELETE' }, 'blocked'],
    [{ steps: [{ path: '/orders' }, { name: 'data', path: '/orders' }] }, 'Two steps'],
    [
      {
        steps: [
          { path: '/orders' },
          { path: '/orders', for_each: 'SELECT id FROM data', query_params: { year: '$y' } },
        ],
      },
      '$y has no value',
    ],
    [{ path: '/traced', header_params: { Authorization: 'Bearer mine' } }, 'may not set'],
    [{ path: '/traced', header_params: { 'x-tenant': 'other' } }, 'may not set'],
    [{ path: '/traced', header_params: { 'X-Trace': 'a\r\nb: c' } }, 'line break'],
    [{}, 'needs `sql`, a `path`'],
  ])('%j', async (plan, message) => {
    const { failure, requests } = await shop();
    expect((await failure(plan)).message).toContain(message);
    expect(requests).toEqual([]);
  });

  test('a declared header is sent, and a column that the spec leaves out can be read', async () => {
    const { run, rows, requests } = await shop();
    await run({ path: '/traced', header_params: { 'x-trace': 't' } });
    expect(requests[0]?.headers).toMatchObject({
      'x-trace': 't',
      'x-tenant': 'acme',
      authorization: 'Bearer api-token-1',
    });
    expect(await rows({ path: '/orders', sql: 'SELECT note FROM data' })).toEqual([['late']]);
  });
});

test('a filter that the API applies by default is named', async () => {
  const state = { type: 'string', enum: ['open', 'closed', 'all'], default: 'open' };
  const { run } = await mountRest({ '/issues': get({ state, sort: { type: 'string', default: 'new' } }) }, () => [
    { id: 1 },
  ]);
  expect((await run({ path: '/issues' })).warnings).toEqual([
    'The API applied state=open by default; state=all lists every row.',
  ]);
  expect((await run({ path: '/issues', query_params: { state: 'all' } })).warnings).toEqual([]);
});
