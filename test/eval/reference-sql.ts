import type { DemoData } from '../../demo/data.ts';
import { quoteText } from '../../src/rows/sql-text.ts';

/** A plan that is only SQL for each answerable question of the eval, in the questions' order. A model wrote them. */
export function demoSql({ books, authors, members }: DemoData): string[] {
  const title = (id: number) => quoteText(books.find((book) => book.id === id)?.title ?? '');
  const author = quoteText(authors.find(({ id }) => id === 9)?.name ?? '');
  const member = quoteText(members.find(({ id }) => id === 'M0014')?.name ?? '');
  const loansOfBooks = 'loans l JOIN books b ON b.id = l.book_id';
  const loansOfMembers = 'library.loans l JOIN members.members m ON m.id = l.member_id';
  const booksOfAuthors = 'books b JOIN authors a ON a.id = b.author_id';
  const reviewsOfBooks = 'books b, books_reviews(id := b.id) r';
  return [
    'SELECT title FROM books WHERE id = 42',
    'SELECT due_on FROM loans WHERE id = 23950',
    'SELECT pages FROM books WHERE id = 317',
    `SELECT price FROM books WHERE title = ${title(77)}`,
    `SELECT country FROM authors WHERE name = ${author}`,
    `SELECT year FROM books WHERE title = ${title(205)}`,
    'SELECT title FROM books WHERE author_id = 5',
    'SELECT branch, status FROM loans WHERE id = 1234',
    "SELECT name FROM authors WHERE country = 'Japan'",

    "SELECT count(*) FROM loans WHERE status = 'overdue'",
    'SELECT genre, count(*) FROM books GROUP BY 1',
    "SELECT avg(price) FROM books WHERE genre = 'mystery'",
    'SELECT sum(fine) FROM loans',
    'SELECT branch FROM loans GROUP BY 1 ORDER BY count(*) DESC LIMIT 1',
    "SELECT title FROM books WHERE genre = 'poetry' ORDER BY price DESC LIMIT 3",
    "SELECT count(*) FROM loans WHERE date_trunc('month', borrowed_at) = date_trunc('month', now()) - INTERVAL 1 MONTH",
    'SELECT avg(rating) FROM books_reviews WHERE book_id = 12',
    "SELECT branch, count(*) FROM loans WHERE status = 'active' GROUP BY 1",
    'SELECT count(*) FROM books WHERE year < 2000 AND pages > 500',
    "SELECT count(*) FROM loans WHERE branch = 'Hillside' AND fine > 0",
    "SELECT count(DISTINCT member_id) FROM loans WHERE status = 'overdue'",

    "SELECT email FROM members WHERE id = 'M0042'",
    'SELECT tier, count(*) FROM members GROUP BY 1',
    "SELECT count(*) FROM members WHERE tier = 'PREMIUM'",
    'SELECT address.city FROM members GROUP BY 1 ORDER BY count(*) DESC LIMIT 1',
    'SELECT count(*) FROM members WHERE year(joinedOn) = 2019',
    "SELECT address.city FROM member(id := 'M0300')",
    "SELECT attendees.totalCount FROM events WHERE title = 'Story hour 2'",
    "SELECT name FROM members WHERE tier = 'STUDENT' AND address.city = 'Faro'",
    'SELECT branch, sum(capacity) FROM events GROUP BY 1',

    `SELECT title FROM ${loansOfBooks} GROUP BY 1 ORDER BY count(*) DESC LIMIT 3`,
    `SELECT name FROM ${booksOfAuthors} GROUP BY 1 ORDER BY count(*) DESC LIMIT 1`,
    `SELECT genre, count(*) FROM ${loansOfBooks} WHERE status = 'overdue' GROUP BY 1`,
    `SELECT count(*) FROM ${booksOfAuthors} WHERE country = 'Ireland'`,
    `SELECT name FROM ${loansOfBooks} JOIN authors a ON a.id = b.author_id GROUP BY 1 ORDER BY count(*) DESC LIMIT 1`,
    `SELECT name FROM ${booksOfAuthors} WHERE title = ${title(130)}`,

    `SELECT count(*) FROM ${reviewsOfBooks} WHERE title = ${title(49)}`,
    `SELECT avg(rating) FROM ${reviewsOfBooks} WHERE genre = 'travel'`,
    'SELECT count(*) FROM books_reviews r JOIN books b ON b.id = r.book_id WHERE b.author_id = 12',
    `SELECT title FROM ${reviewsOfBooks} WHERE genre = 'science' GROUP BY 1 ORDER BY count(*) DESC LIMIT 1`,
    `SELECT title FROM ${loansOfBooks} WHERE l.id = 500`,
    `SELECT count(*) FROM ${reviewsOfBooks} WHERE genre = 'history' AND rating = 5`,

    `SELECT name FROM ${loansOfMembers} GROUP BY 1 ORDER BY count(*) DESC LIMIT 3`,
    `SELECT tier, count(*) FROM ${loansOfMembers} WHERE status = 'overdue' GROUP BY 1`,
    `SELECT sum(fine) FROM ${loansOfMembers} WHERE address.city = 'Porto'`,
    `SELECT count(*) FROM members m, loans(member_id := m.id) l WHERE name = ${member}`,
    `SELECT name FROM ${loansOfMembers} WHERE l.id = 9000`,
    `SELECT count(*) FROM ${loansOfMembers} WHERE status = 'active' AND tier = 'STUDENT'`,
  ];
}

const WIDGETS = "owner := 'alice', repo := 'widgets'";

export const GITEA_SQL = [
  `SELECT title FROM repos_issues(${WIDGETS}, index := 17)`,
  "SELECT name FROM repos_labels WHERE owner = 'alice' AND repo = 'gadgets'",
  "SELECT description FROM repos(owner := 'alice', repo := 'handbook')",
  `SELECT count(*) FROM repos_issues(${WIDGETS})`,
  `SELECT l.name, count(*) FROM repos_issues(${WIDGETS}), unnest(labels) u(l) WHERE state = 'open' GROUP BY 1`,
  `SELECT count(*) FROM repos_issues_comments(${WIDGETS}, index := 7)`,
  "SELECT count(*) FROM gitea.users_repos(username := 'alice') r, gitea.repos_labels(owner := 'alice', repo := r.name)",
];
