import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { startDemo } from '../../demo/start.ts';
import { connect, startSluice } from '../support/mcp.ts';

async function openDemo() {
  const demo = await startDemo();
  onTestFinished(() => demo.close());
  const library = { openapi: `${demo.libraryUrl}/openapi.json`, allow: { writes: ['POST /loans/*/return'] } };
  const recipes = fileURLToPath(new URL('../../recipes', import.meta.url));
  const { url } = await startSluice({ apis: { library, members: { graphql: demo.membersUrl } }, recipes });
  const client = await connect(`${url}/mcp`);
  return {
    ...demo.data,
    url,
    client,
    rows: async (question: string) => (await client.call('query', { question })).rows,
  };
}

/** Each key with the sum of its items' weights, the largest first. */
function ranked<T>(items: readonly T[], key: (item: T) => string | undefined, weight = (_: T) => 1) {
  const sums = new Map<string | undefined, number>();
  for (const item of items) sums.set(key(item), (sums.get(key(item)) ?? 0) + weight(item));
  return [...sums].filter(([name]) => name).sort((a, b) => b[1] - a[1]);
}

test("the demo's recipes answer plain questions with no model", async () => {
  const { rows, loans, members, books } = await openDemo();
  const overdue = loans.filter(({ status }) => status === 'overdue');
  const sums = (ranking: [unknown, number][], count: number) => ranking.slice(0, count).map(([, sum]) => sum);
  const lastColumn = async (question: string) => (await rows(question)).map((row) => row.at(-1));

  const borrowers = ranked(loans, (loan) => loan.member_id);
  const { name, tier } = members.find(({ id }) => id === borrowers[0]?.[0]) ?? {};
  expect((await rows('Who borrows the most books?'))[0]).toEqual([name, tier, borrowers[0]?.[1]]);
  expect(await lastColumn('Who are the top 3 borrowers?')).toEqual(sums(borrowers, 3));
  const fines = ranked(
    overdue,
    (loan) => loan.member_id,
    (loan) => loan.fine,
  );
  expect(await lastColumn('Who owes the most in fines on overdue books?')).toEqual(sums(fines, 10));
  const poetry = ranked(loans, (loan) => (books[loan.book_id - 1]?.genre === 'poetry' ? `${loan.book_id}` : undefined));
  expect(await lastColumn('What are the 4 most borrowed poetry books?')).toEqual(sums(poetry, 4));
  expect(await rows('Loans by branch')).toEqual(ranked(loans, (loan) => loan.branch));
  expect(await rows('How many overdue loans does each branch have?')).toEqual(ranked(overdue, (loan) => loan.branch));
  const [profile] = await rows('Who is member M0042?');
  expect([profile?.[0], profile?.[4]]).toEqual([
    members[41]?.name,
    loans.filter((loan) => loan.member_id === 'M0042').length,
  ]);
});

test("an API's endpoint lists only the recipes that need no other, and one of them returns a book", async () => {
  const { url, loans } = await openDemo();
  const client = await connect(`${url}/mcp/library`);
  const names = (await client.tools()).map(({ name }) => name).filter((name) => name.startsWith('r_'));
  expect(names).toEqual(['r_loans_by_branch', 'r_popular_books', 'r_return_book']);
  const loan = loans.find(({ status }) => status === 'active');
  await client.call('r_return_book', { loan_id: loan?.id });
  expect(loan?.status).toBe('returned');
});
