import fc from 'fast-check';
import { expect, test } from 'vitest';
import { get, mountGraphql, mountRest } from '../support/mount.ts';

/** One way in which an API writes a list of values. A null is a blank. */
type Form = (cells: readonly (string | null)[]) => Response;

const respond = (body: string, type: string) => new Response(body, { headers: { 'content-type': type } });
const json =
  (write: (cell: string, at: number) => string, blank: string): Form =>
  (cells) =>
    respond(
      `[${cells.map((cell, at) => `{"id":${at},"x":${cell === null ? blank : write(cell, at)}}`)}]`,
      'application/json',
    );
const quoted = (cell: string) => `"${cell}"`;

const TEXT_FORMS: Record<string, Form> = {
  'text and nulls': json(quoted, 'null'),
  'text and blanks': json(quoted, '""'),
  CSV: (cells) => respond(`id,x\n${cells.map((cell, at) => `${at},${cell ?? ''}\n`).join('')}`, 'text/csv'),
  XML: (cells) =>
    respond(
      `<rows>${cells.map((cell, at) => `<row><id>${at}</id><x>${cell ?? ''}</x></row>`).join('')}</rows>`,
      'application/xml',
    ),
};
const NUMBER_FORMS: Record<string, Form> = {
  ...TEXT_FORMS,
  'text with plus signs': json((cell) => quoted(cell.replace(/^(?=\d)/, '+')), 'null'),
  'numbers and nulls': json(String, 'null'),
  'numbers and blanks': json(String, '""'),
  'numbers, text and blanks': json((cell, at) => (at % 2 ? quoted(cell) : cell), '""'),
};

/** Two values or more, with blanks among them. */
const listsOf = <T>(value: fc.Arbitrary<T>) =>
  fc
    .tuple(value, fc.array(fc.option(value, { freq: 4 }), { maxLength: 5 }), value)
    .map(([a, rest, b]) => [a, ...rest, b]);

async function serve(schema?: object, api = {}) {
  let next = () => new Response();
  const { rows } = await mountRest({ '/things': get({}, schema) }, () => next(), { api });
  return async (response: () => Response, sql: string) => {
    next = response;
    return (await rows({ path: '/things', sql }))[0];
  };
}

/** What `summary` should give, apart from the largest value. */
function truth(keys: readonly (number | null)[], bound: number) {
  const known = keys.flatMap((key, id) => (key === null ? [] : [{ id, key }]));
  const order = known.toSorted((a, b) => a.key - b.key || a.id - b.id);
  return {
    top: order.at(-1)?.key ?? 0,
    ids: order.map(({ id }) => id),
    above: known.filter(({ key }) => key > bound).length,
  };
}

const summary = (bound: string, more = '') =>
  `SELECT max(x), (SELECT list(id) FROM (FROM data WHERE x IS NOT NULL ORDER BY x, id)), count(*) FILTER (x > ${bound})${more} FROM data`;

const DECLARED = { type: 'array', items: { type: 'object', properties: { x: { type: 'string', format: 'decimal' } } } };

test.each([
  ['undeclared', undefined],
  ['declared', DECLARED],
])('%s amounts are ordered and summed alike in every form', async (_, schema) => {
  const ask = await serve(schema);
  const cents = fc.oneof(fc.integer({ min: -2000, max: 20_000 }), fc.integer({ min: 0, max: 1e9 }));
  const written = (amount: number) => (amount / 100).toFixed(2);
  const check = fc.asyncProperty(listsOf(cents), cents, fc.boolean(), async (amounts, bound, isQuoted) => {
    const { top, ids, above } = truth(amounts, bound);
    const sum = amounts.reduce<number>((total, amount) => total + (amount ?? 0), 0);
    const cells = amounts.map((amount) => (amount === null ? null : written(amount)));
    const sql = summary(isQuoted ? `'${written(bound)}'` : written(bound), ', sum(x)');
    for (const [name, form] of Object.entries(NUMBER_FORMS)) {
      expect(await ask(() => form(cells), sql), name).toEqual([top / 100, ids, above, sum / 100]);
    }
  });
  await fc.assert(check, { seed: 15, numRuns: 5 });
});

test('instants are ordered alike in every form and zone', async () => {
  const ask = await serve();
  const START = Date.UTC(2026, 2, 1);
  const inZone = (hour: number, zone: number) =>
    `${new Date(START + (hour + zone) * 3_600_000).toISOString().slice(0, 19)}${zone === 0 ? 'Z' : `${zone < 0 ? '-' : '+'}0${Math.abs(zone)}:00`}`;
  const instant = fc.record({ hour: fc.nat(20), zone: fc.integer({ min: -9, max: 9 }) });
  const check = fc.asyncProperty(listsOf(instant), instant, async (instants, bound) => {
    const { top, ids, above } = truth(
      instants.map((each) => each?.hour ?? null),
      bound.hour,
    );
    const cells = instants.map((each) => each && inZone(each.hour, each.zone));
    for (const [name, form] of Object.entries(TEXT_FORMS)) {
      const got = await ask(() => form(cells), summary(`'${inZone(bound.hour, bound.zone)}'`));
      expect(got, name).toEqual([inZone(top, 0), ids, above]);
    }
  });
  await fc.assert(check, { seed: 15, numRuns: 5 });
});

test('types: makes a field text in every form', async () => {
  const ask = await serve(undefined, { types: { x: 'text' } });
  for (const [name, form] of Object.entries(TEXT_FORMS)) {
    expect(await ask(() => form(['9.50', '10.10']), 'SELECT max(x) FROM data'), name).toEqual(['9.50']);
  }
});

test('the caller is warned of text that is only mostly numbers', async () => {
  const { run } = await mountRest({ '/things': get({}) }, () => [{ x: '9' }, { x: '10' }, { x: 'N/A' }]);
  const { warnings } = await run({ path: '/things', sql: 'SELECT x FROM data ORDER BY x' });
  expect(warnings).toEqual([expect.stringContaining('x is mostly numbers')]);
});

test("GraphQL's numeric scalars are numbers, and search says so", async () => {
  const { gateway, rows } = await mountGraphql(
    'scalar Decimal scalar BigInt type Order { total: Decimal, views: BigInt, zip: String } type Query { orders: [Order] }',
    {
      orders: [
        { total: '9.99', views: '9' },
        { total: '100.00', views: '10' },
      ],
    },
    { api: { types: { zip: 'number' } } },
  );
  const sql = 'SELECT total, views FROM data ORDER BY total DESC LIMIT 1';
  expect(await rows({ query: '{ orders { total views } }', sql })).toEqual([[100, 10]]);
  expect((await gateway.search({ text: 'orders' })).operations[0]).toMatchObject({
    columns: ['total DECIMAL', 'views BIGINT', 'zip DECIMAL'],
    types: expect.arrayContaining(['scalar Decimal # DECIMAL in SQL', 'scalar BigInt # BIGINT in SQL']),
  });
});
