import { randomUUID } from 'node:crypto';
import type { GiteaPost } from './gitea-post.ts';

const USERS = ['alice', 'bob', 'carol'] as const;
/** Each label is on one issue in so many; `wontfix` is on none. */
const LABEL_PERIODS: Record<string, number> = {
  bug: 2,
  enhancement: 3,
  docs: 5,
  question: 7,
  security: 11,
  wontfix: 1,
};
const LABELS = Object.keys(LABEL_PERIODS);
const SUBJECTS = ['Login', 'Export', 'Search', 'Billing', 'Sync', 'Upload', 'Settings'];
const FAULTS = ['is slow', 'fails on retry', 'needs an example', 'ignores the time zone', 'loses input'];

export interface GiteaTruth {
  /** Owns every repository and the token. */
  readonly owner: string;
  readonly users: readonly string[];
  /** The first, `widgets`, has 230 issues. */
  readonly repos: readonly SeededRepo[];
}

export interface SeededRepo {
  readonly name: string;
  readonly description: string;
  readonly private: boolean;
  readonly labels: readonly string[];
  readonly issues: readonly SeededIssue[];
}

export interface SeededIssue {
  readonly number: number;
  readonly title: string;
  readonly state: 'open' | 'closed';
  readonly labels: readonly string[];
  readonly comments: readonly { readonly author: string; readonly body: string }[];
}

export function giteaTruth(): GiteaTruth {
  const repo = (name: string, description: string, issues: number, labels: readonly string[]) => ({
    name,
    description,
    private: name === 'payroll',
    labels,
    issues: Array.from({ length: issues }, (_, index) => issue(index + 1, labels)),
  });
  return {
    owner: USERS[0],
    users: USERS,
    repos: [
      repo('widgets', 'The widget service', 230, LABELS),
      repo('gadgets', 'Firmware for gadgets', 14, LABELS.slice(0, 3)),
      repo('handbook', 'How we work', 0, []),
      repo('payroll', 'Salary runs', 3, LABELS.slice(0, 1)),
    ],
  };
}

export async function seedGitea(post: GiteaPost, { owner, users, repos }: GiteaTruth): Promise<void> {
  for (const username of users.filter((user) => user !== owner)) {
    const email = `${username}@example.org`;
    await post('/admin/users', { username, email, password: randomUUID(), must_change_password: false });
  }
  for (const { labels, issues, ...repo } of repos) {
    await post('/user/repos', repo);
    const base = `/repos/${owner}/${repo.name}`;
    const labelIds = new Map<string, number>();
    for (const name of labels) labelIds.set(name, await post(`${base}/labels`, { name, color: '#336699' }));
    for (const { number, title, state, labels: names, comments } of issues) {
      await post(`${base}/issues`, {
        title,
        closed: state === 'closed',
        labels: names.map((name) => labelIds.get(name)),
      });
      for (const { author, body } of comments) await post(`${base}/issues/${number}/comments`, { body }, author);
    }
  }
}

function issue(number: number, labels: readonly string[]): SeededIssue {
  // Issue 7 has more comments than fit on a page.
  const comments = number === 7 && labels.length === LABELS.length ? 55 : number % 10 === 0 ? 1 + (number % 3) : 0;
  return {
    number,
    title: `${SUBJECTS[number % SUBJECTS.length]} ${FAULTS[number % FAULTS.length]} (${number})`,
    state: number % 4 === 0 || number % 9 === 0 ? 'closed' : 'open',
    labels: labels.filter((label) => number % (LABEL_PERIODS[label] ?? 1) === 1),
    comments: Array.from({ length: comments }, (_, index) => ({
      author: USERS[(number + index * index) % USERS.length] ?? USERS[0],
      body: `Comment ${index + 1} on issue ${number}`,
    })),
  };
}
