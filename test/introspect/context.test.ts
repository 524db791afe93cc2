import { encode } from 'gpt-tokenizer';
import { expect, test } from 'vitest';
import { describeForModel, describeHits } from '../../src/introspect/describe/prompt-context.ts';
import { shopSpec, trackerSdl } from './fixtures.ts';
import { listOf, loadSdl, loadSpec, objectOf, openapi, returns } from './support.ts';

const options = { tokens: 6000, writes: false };

test('a small API goes in whole, whatever the question', async () => {
  const catalogs = [await loadSpec(shopSpec(), { description: 'Amounts are in cents.' })];
  const context = describeForModel(catalogs, 'unpaid orders', options);
  expect(context).toEqual(describeForModel(catalogs, 'something else', options));
  expect(context).toEqual({
    specific: '',
    shown: new Map([['shop', context.stable]]),
    operations: catalogs[0]?.operations.filter(({ access }) => access === 'read'),
    stable: `API shop (REST): Amounts are in cents.
shop.orders = GET /orders - List orders
  query_params: state: open|paid = "open", min: number /* The lowest total, in cents */
  rows: id BIGINT, "group" VARCHAR, placed_on VARCHAR, paid_at TIMESTAMPTZ, lines STRUCT(sku VARCHAR, "unit price" DECIMAL)[], replaces Order
  meta: total BIGINT
shop.orders(id := ?) = GET /orders/{id} - Get an order
  one row: as GET /orders
shop.customers = GET /customers
  rows: id BIGINT, name VARCHAR, loyaltyTier VARCHAR
shop.customers_shipments(id := ?) = GET /customers/{id}/shipments
  rows: id BIGINT, carrier VARCHAR
shop.stock = GET /stock
  columns not declared: inspect first, unless seen below`,
  });
  expect(encode(context.stable).length).toBeLessThan(400);
});

test('a small GraphQL API is SDL without paging, deprecated fields or what the policy blocks', async () => {
  const catalogs = [await loadSdl(trackerSdl(), { allow: { writes: ['closeTicket'] } })];
  const { stable } = describeForModel(catalogs, '', options);
  expect(stable).toContain('type Ticket { id: ID, title: String, state: State, events: [Event] }');
  expect(stable).toContain('union Event = Comment|Move');
  expect(stable).not.toMatch(/closeTicket|pageInfo|after/);
  const withWrites = describeForModel(catalogs, '', { ...options, writes: true }).stable;
  expect(withWrites).toContain('closeTicket(ticketId: ID!): Ticket');
  expect(withWrites).not.toMatch(/wipe|Confirmation/);
});

test.each([600, 1500, 6000])('large APIs are searched within %i tokens', async (tokens) => {
  const catalogs = [await loadSpec(shopSpec(900)), await loadSdl(trackerSdl(900), {}, { name: 'tracker' })];
  const ask = (question: string) => describeForModel(catalogs, question, { tokens, writes: false });
  const [shipments, tickets, widgets] = [
    ask('shipments by carrier'),
    ask('titles of tickets'),
    ask('widgets and gadgets'),
  ];
  expect(shipments.specific).toContain('GET /customers/{id}/shipments\n  rows: id BIGINT, carrier VARCHAR');
  expect(tickets.specific).toContain('query { project(key: $key) { tickets { edges { node { ... } } } } }');
  expect(tickets.stable).toBe(shipments.stable);
  for (const { stable, specific } of [shipments, tickets, widgets])
    expect(encode(stable + specific).length).toBeLessThan(tokens);
});

test('a small API stays whole beside a large one', async () => {
  const catalogs = [await loadSpec(shopSpec(900)), await loadSdl(trackerSdl(), {}, { name: 'tracker' })];
  const { stable, specific } = describeForModel(catalogs, 'orders and tickets', options);
  expect(stable).toContain('type Reaction { emoji: String }');
  expect(specific).toMatch(/^Operations of shop:\nshop.orders = GET \/orders/);
});

test("the model's search shows an operation in full when it is named, and nothing when nothing matches", async () => {
  const catalogs = [await loadSpec(shopSpec(1))];
  expect(describeHits(catalogs, 'widgets', options).text).toMatch(/…90 more\nWhere .* search for the exact operation/);
  expect(describeHits(catalogs, 'GET /widgets0', options).text).toContain('field119 VARCHAR');
  expect(describeHits(catalogs, 'zebra', options).text).toBe('');
});

test("the model's search leaves out what it has seen, unless it now asks for what was cut", async () => {
  const catalogs = [await loadSpec(shopSpec(900))];
  const { shown, specific } = describeForModel(catalogs, 'shipments by carrier', options);
  expect(specific).toContain('GET /customers/{id}/shipments');
  const again = describeHits(catalogs, 'carriers', options, shown);
  expect(again).toMatchObject({ text: 'Already shown: GET /customers/{id}/shipments, GET /customers', operations: [] });

  const first = describeHits(catalogs, 'widgets', options);
  const [widget] = first.operations;
  expect(describeHits(catalogs, 'widgets', options, first.shown).operations).not.toContain(widget);
  expect(describeHits(catalogs, 'widgets field 99', options, first.shown).operations).toContain(widget);
  const named = describeHits(catalogs, widget?.id ?? '', options, first.shown);
  expect(named.text).toContain('field119 VARCHAR');
  expect(describeHits(catalogs, widget?.id ?? '', options, named.shown).text).toBe(`Already shown: ${widget?.id}`);
});

test('an API that went in whole is not shown again, and another route of a root field is', async () => {
  const small = [await loadSpec(shopSpec()), await loadSdl(trackerSdl(), {}, { name: 'tracker' })];
  const { shown } = describeForModel(small, '', options);
  expect(describeHits(small, 'shop.orders tracker.project', options, shown).operations).toEqual([]);

  const large = [await loadSdl(trackerSdl(900))];
  const tickets = describeHits(large, 'Project.tickets', options);
  expect(describeHits(large, 'Comment.reactions', options, tickets.shown).text).toContain('emoji');
});

test('several names share a search, which says which did not fit', async () => {
  const catalogs = [await loadSpec(shopSpec(20))];
  const names = Array.from({ length: 20 }, (_, at) => `/widgets${at}`).join(' ');
  const { text, operations } = describeHits(catalogs, names, { tokens: 300, writes: false });
  expect(operations.length).toBeGreaterThan(3);
  expect(text).toContain(`No room, so search again for: GET /widgets${operations.length}, `);
});

test('the lists that the rest of an API refers to are described for a question in other words', async () => {
  const list = (fields: Record<string, string>) => ({ get: returns(listOf(objectOf({ id: 'integer', ...fields }))) });
  const others = Array.from({ length: 200 }, (_, at) => [
    `/${at.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[Number(digit)] ?? '')}zz`,
    list(at % 10 === 0 ? { charge_id: 'integer' } : {}),
  ]);
  const spec = openapi({ ...Object.fromEntries(others), '/charges': list({ amount: 'number' }) });
  const { specific } = describeForModel([await loadSpec(spec)], 'What was our revenue?', {
    tokens: 2000,
    writes: false,
  });
  expect(specific).toMatch(/^Operations of shop:\nshop.charges = GET \/charges/);
});

test('a long signature leaves room for others, even when the question names it', async () => {
  const catalogs = [await loadSpec(shopSpec(900))];
  const { specific } = describeForModel(catalogs, 'Join /widgets7 with shipments', options);
  expect(specific).toMatch(/GET \/widgets7\n.*…\d+ more/);
  expect(specific).toContain('GET /customers/{id}/shipments');
});

test('arguments that the config says do not page are shown', async () => {
  const sdl = 'type Query { lines(page: Int, limit: Int): [String] }';
  const shown = async (api: object) => describeForModel([await loadSdl(sdl, api)], '', options).stable;
  expect(await shown({})).toContain('lines: [String]');
  expect(await shown({ operations: { lines: { paging: 'none' } } })).toContain(
    'lines(page: Int, limit: Int): [String]',
  );
});
