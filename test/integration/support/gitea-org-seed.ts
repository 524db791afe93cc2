import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { dice } from './dice.ts';
import type { GiteaPost } from './gitea-post.ts';

const PEOPLE = [
  { login: 'pnair', name: 'Priya Nair' },
  { login: 'tok', name: 'Tunde Okafor' },
  { login: 'mgr77', name: 'María García' },
  { login: 'jchen', name: 'Jun Chen' },
  { login: 'lena-w', name: 'Lena Weber' },
];
const LOGINS = PEOPLE.map(({ login }) => login);
const TEAMS = [
  { name: 'Back-End', members: ['pnair', 'tok', 'jchen'] },
  { name: 'Front-End', members: ['mgr77', 'lena-w', 'jchen'] },
  { name: 'On-Call', members: ['tok', 'lena-w'] },
];
const KINDS = ['Kind/Bug', 'Kind/Feature', 'Kind/Documentation'];
const FLAGS = ['Priority/High', 'Status/Need More Info'];
const MILESTONES = [
  { title: 'v2.0', due: '2025-09-30' },
  { title: 'v2.1', due: '2026-02-27' },
  { title: 'v3.0', due: '2026-11-16' },
];
const AREAS = ['Log-in', 'Checkout', 'Search', 'Invoice PDF', 'Dark mode', 'CSV export', 'Webhooks'];
const REMARKS = ['on slow networks', 'for new accounts', 'after an upgrade', 'in Safari', 'with long names'];

export interface GiteaOrg {
  /** Owns the organisation and the token, and takes no other part. */
  readonly owner: string;
  readonly name: string;
  readonly people: typeof PEOPLE;
  readonly teams: typeof TEAMS;
  readonly repos: readonly OrgRepo[];
}

export interface OrgRepo {
  readonly name: string;
  readonly private: boolean;
  readonly archived: boolean;
  readonly milestones: typeof MILESTONES;
  readonly issues: readonly OrgIssue[];
  /** Numbered after the issues. Gitea lists them among the issues too. */
  readonly pulls: readonly OrgPull[];
  /** From the oldest to the newest. */
  readonly releases: readonly { readonly tag: string; readonly prerelease: boolean }[];
}

export interface OrgIssue {
  readonly number: number;
  readonly title: string;
  readonly author: string;
  readonly open: boolean;
  readonly labels: readonly string[];
  readonly assignees: readonly string[];
  readonly milestone?: string;
  readonly due?: string;
  /** The author of each comment. */
  readonly commenters: readonly string[];
  readonly times: readonly { readonly login: string; readonly seconds: number }[];
}

export interface OrgPull {
  readonly title: string;
  readonly author: string;
  readonly state: 'open' | 'merged' | 'declined';
}

/** A company's Gitea: an organisation with teams, milestones, pull requests, releases and tracked time. */
export function giteaOrg(): GiteaOrg {
  const { between, chance, pick } = dice(20_260_035);
  const issue = (number: number, milestones: typeof MILESTONES): OrgIssue => ({
    number,
    title: `${pick(AREAS)} ${pick(REMARKS)} (${number})`,
    author: pick(LOGINS),
    open: chance(0.6),
    labels: [pick([...KINDS, 'Kind/Bug']), ...FLAGS.filter(() => chance(0.3))],
    assignees: LOGINS.filter(() => chance(0.2)),
    milestone: milestones.length > 0 && chance(0.75) ? pick(milestones).title : undefined,
    due: chance(0.4) ? `2026-0${between(1, 6)}-${between(10, 25)}` : undefined,
    commenters: chance(0.2) ? Array.from({ length: between(1, 4) }, () => pick(LOGINS)) : [],
    times: chance(0.2) ? [{ login: pick(LOGINS), seconds: between(1, 16) * 900 }] : [],
  });
  const repo = (name: string, issues: number, rest: Partial<OrgRepo> = {}): OrgRepo => ({
    name,
    private: false,
    archived: false,
    milestones: [],
    issues: Array.from({ length: issues }, (_, index) => issue(index + 1, rest.milestones ?? [])),
    pulls: [],
    releases: [],
    ...rest,
  });
  return {
    owner: 'root-admin',
    name: 'acme',
    people: PEOPLE,
    teams: TEAMS,
    repos: [
      repo('web-app', 64, {
        milestones: MILESTONES,
        pulls: [
          { title: 'Cache the search index', author: 'pnair', state: 'merged' },
          { title: 'Rewrite checkout', author: 'jchen', state: 'declined' },
          { title: 'Retry failed webhooks', author: 'tok', state: 'open' },
          { title: 'Try a new bundler', author: 'lena-w', state: 'declined' },
        ],
        releases: [
          { tag: 'v1.9.0', prerelease: false },
          { tag: 'v1.10.0', prerelease: false },
          { tag: 'v2.0.0-rc1', prerelease: true },
        ],
      }),
      repo('billing-api', 32, { private: true, milestones: MILESTONES.slice(1) }),
      repo('mobile', 17),
      repo('old-portal', 0, { archived: true }),
      repo('infra', 0, { private: true }),
    ],
  };
}

export async function seedGiteaOrg(post: GiteaPost, { name: org, people, teams, repos }: GiteaOrg): Promise<void> {
  await post('/orgs', { username: org });
  for (const { login, name } of people) {
    const account = { email: `${login}@example.org`, password: randomUUID(), must_change_password: false };
    await post('/admin/users', { username: login, full_name: name, ...account });
  }
  for (const { name, members } of teams) {
    const units = ['repo.code', 'repo.issues', 'repo.pulls', 'repo.releases'];
    const id = await post(`/orgs/${org}/teams`, { name, permission: 'write', includes_all_repositories: true, units });
    for (const login of members) await post(`/teams/${id}/members/${login}`, {}, undefined, 'PUT');
  }
  for (const repo of repos) {
    const base = `/repos/${org}/${repo.name}`;
    await post(`/orgs/${org}/repos`, {
      name: repo.name,
      private: repo.private,
      auto_init: true,
      default_branch: 'main',
    });
    if (repo.issues.length > 0) await seedIssues(post, base, repo);
    await seedPulls(post, base, repo);
    for (const { tag, prerelease } of repo.releases) {
      await post(`${base}/releases`, { tag_name: tag, name: tag, prerelease, target_commitish: 'main' });
      // Gitea keeps times to the second, and two releases must not share one.
      await sleep(1000);
    }
    if (repo.archived) await post(base, { archived: true }, undefined, 'PATCH');
  }
}

async function seedIssues(post: GiteaPost, base: string, { milestones, issues }: OrgRepo): Promise<void> {
  const ids = new Map<string | undefined, number>();
  for (const name of [...KINDS, ...FLAGS]) ids.set(name, await post(`${base}/labels`, { name, color: '#336699' }));
  for (const { title, due } of milestones) {
    ids.set(title, await post(`${base}/milestones`, { title, due_on: `${due}T12:00:00Z` }));
  }
  for (const { number, title, author, open, labels, assignees, milestone, due, commenters, times } of issues) {
    const links = { labels: labels.map((name) => ids.get(name)), milestone: ids.get(milestone), assignees };
    await post(`${base}/issues`, { title, closed: !open, due_date: due && `${due}T12:00:00Z`, ...links }, author);
    for (const login of commenters) await post(`${base}/issues/${number}/comments`, { body: 'I see it too.' }, login);
    for (const { login, seconds } of times) {
      await post(`${base}/issues/${number}/times`, { time: seconds, user_name: login });
    }
  }
}

async function seedPulls(post: GiteaPost, base: string, { issues, pulls }: OrgRepo): Promise<void> {
  for (const [index, { title, author, state }] of pulls.entries()) {
    const number = issues.length + index + 1;
    const head = `change-${number}`;
    await post(`${base}/contents/${head}.txt`, { content: btoa(title), new_branch: head }, author);
    await post(`${base}/pulls`, { title, head, base: 'main' }, author);
    if (state === 'merged') await post(`${base}/pulls/${number}/merge`, { Do: 'merge' });
    if (state === 'declined') await post(`${base}/pulls/${number}`, { state: 'closed' }, undefined, 'PATCH');
  }
}
