import { expect, test } from 'vitest';
import { mountGraphql } from '../../support/mount.ts';

const SDL = `
  type Query {
    tickets(state: State = OPEN, first: Int, after: String): TicketConnection!
    urgentTickets: [Ticket!]!
    ticket(id: ID!): Ticket
    feed: [Entry!]!
    version: String
  }
  enum State { OPEN CLOSED ALL }
  type Ticket { id: ID!, state: State, place: Place, owner: User, tags: [Tag!], secret(key: String!): String }
  type Place { city: String, zip: String }
  type User { id: ID!, name: String, boss: User }
  type Tag { id: ID!, label: String }
  union Entry = User | Tag
  type TicketEdge { node: Ticket! }
  type PageInfo { hasNextPage: Boolean!, endCursor: String }
  type TicketConnection { edges: [TicketEdge!]!, pageInfo: PageInfo! }
`;
const ada = { __typename: 'User', id: 'u1', name: 'Ada', boss: { id: 'u2', name: 'Bo' } };
const bug = { __typename: 'Tag', id: 'g1', label: 'bug' };
const TICKETS = ['OPEN', 'CLOSED'].map((state, at) => ({
  id: `t${at}`,
  state,
  place: { city: 'Ulm' },
  owner: ada,
  tags: [bug],
}));
const ROOT = {
  tickets: ({ state }: { state: string }) => ({
    edges: TICKETS.filter((each) => [each.state, 'ALL'].includes(state)).map((node) => ({ node })),
    pageInfo: { hasNextPage: false },
  }),
  urgentTickets: TICKETS.slice(0, 1),
  ticket: ({ id }: { id: string }) => TICKETS.find((each) => each.id === id),
  feed: [ada, bug],
  version: '1.2',
};

test('the selection is what the SQL uses', async () => {
  const { run } = await mountGraphql(SDL, ROOT);
  const cases: [sql: string, rows: unknown[][], selected: string][] = [
    ['SELECT count(*) FROM tickets', [[2]], 'tickets(state: $state) { edges { node { id } } }'],
    ["SELECT owner.boss.NAME FROM tickets WHERE state = 'CLOSED'", [['Bo']], '{ id state owner { boss { name } } }'],
    [
      "SELECT x.label FROM tickets t, unnest(t.tags) u(x) WHERE t.id = 't1'",
      [['bug']],
      'ticket(id: $id) { id tags { id label } }',
    ],
    ["SELECT id FROM tickets WHERE id = 'none'", [], 'ticket(id: $id) { id }'],
    ["SELECT id FROM urgentTickets WHERE id = 't1'", [], 'urgentTickets { id }'],
    ['SELECT * FROM urgenttickets', [['t0', 'OPEN', { city: 'Ulm', zip: null }]], '{ id state place { city zip } }'],
    ['WITH t AS (FROM urgentTickets) SELECT owner.name FROM t', [['Ada']], 'owner { id name }'],
    ['SELECT max(name), max(label) FROM feed', [['Ada', 'bug']], '... on User { name } ... on Tag { label }'],
    ["SELECT owner->>'$.boss.name' FROM urgentTickets", [['Bo']], 'boss { id name }'],
    ['SELECT pageInfo.hasNextPage FROM tickets', [[false]], ') { pageInfo { hasNextPage } }'],
    ['SELECT * FROM shop.version', [['1.2']], '{ version }'],
  ];
  for (const [sql, rows, selected] of cases) {
    const result = await run({ sql });
    expect([result.rows, result.plan?.steps[0]?.query], sql).toEqual([rows, expect.stringContaining(selected)]);
  }
});

test('an unknown column is an error that lists the real ones, before any request', async () => {
  const { failure, requests } = await mountGraphql(SDL, ROOT);
  expect((await failure({ sql: 'SELECT status FROM tickets' })).message).toMatch(/"status".*state VARCHAR/s);
  expect((await failure({ sql: 'SELECT id FROM ticket' })).message).toContain('shop.ticket(id := ?)');
  expect(requests).toEqual([]);
});
