import type { GiteaOrg, OrgIssue } from '../../test/integration/support/gitea-org-seed.ts';
import {
  allTied,
  ask,
  column,
  groupBy,
  lookUp,
  orWritten,
  type Question,
  row,
  sum,
  type Truth,
  table,
  topWithTie,
} from '../question.ts';

/** Asked of an organisation on Gitea. A person may be given by login or by name, and an issue by number or by title. */
export function giteaOrgQuestions({ people, teams, repos }: GiteaOrg): Question[] {
  const repo = lookUp(repos, 'name');
  const [web, billing, mobile] = [repo('web-app'), repo('billing-api'), repo('mobile')];
  const open = (issues: readonly OrgIssue[]) => issues.filter((issue) => issue.open);
  const labelled = (label: string, issues: readonly OrgIssue[]) => issues.filter((i) => i.labels.includes(label));
  const byPerson = (logins: readonly string[]) => groupBy(logins, String);
  const orNames = (truth: Truth) => orWritten(truth, (cell) => people.find((p) => p.login === cell)?.name ?? cell);
  const orTitles = (truth: Truth, { issues } = web) =>
    orWritten(truth, (cell) => lookUp(issues, 'number')(Number(cell)).title);
  const numbers = (issues: readonly OrgIssue[]) => column(issues.map(({ number }) => number));
  const openBugs = labelled('Kind/Bug', open(web.issues));
  const marias = open(billing.issues).filter(({ assignees }) => assignees.includes('mgr77'));
  const leftToDo = open(web.issues).filter(({ milestone }) => milestone === 'v2.1');
  const times = web.issues.flatMap((issue) => issue.times.map((time) => ({ ...time, hours: time.seconds / 3600 })));
  const backEnd = lookUp(teams, 'name')('Back-End').members;

  return [
    ask('spelling', 'how many open bugs in acme/web-app?', row(openBugs.length)),
    ask('follow-up', 'how many of those are high priority', row(labelled('Priority/High', openBugs).length)),
    ask(
      'tie',
      'who has the most open issues assigned to them in acme/web-app',
      orNames(allTied(byPerson(open(web.issues).flatMap(({ assignees }) => assignees)))),
    ),
    ask(
      'spelling',
      'which open issues is Maria Garcia assigned to in acme/billing-api',
      orTitles(numbers(marias), billing),
    ),
    ask('spelling', 'how many issues still open for the 2.1 milestone in acme/web-app', row(leftToDo.length)),
    ask('follow-up', 'and for 3.0?', row(open(web.issues).filter(({ milestone }) => milestone === 'v3.0').length)),
    ask(
      'lookup',
      'PRs in acme/web-app that got closed without being merged, titles pls',
      column(web.pulls.filter(({ state }) => state === 'declined').map(({ title }) => title)),
    ),
    ask('spelling', "who's on acme's backend team", orNames(column(backEnd))),
    ask(
      'fan-out',
      'open issue count per acme repo, not counting PRs. skip repos with none',
      orWritten(
        table(repos.filter(({ issues }) => issues.length > 0).map(({ name, issues }) => [name, open(issues).length])),
        (cell) => (typeof cell === 'string' ? `acme/${cell}` : cell),
      ),
    ),
    ask('aggregate', 'total hours tracked on acme/web-app', row(sum(times, 'hours'))),
    ask(
      'follow-up',
      'split that by person',
      orNames(
        table(
          groupBy(
            times,
            ({ login }) => login,
            (group) => sum(group, 'hours'),
          ),
        ),
      ),
    ),
    ask(
      'tie',
      'top 3 commenters on acme/web-app issues',
      orNames(topWithTie(3, byPerson(web.issues.flatMap(({ commenters }) => commenters)))),
    ),
    ask(
      'lookup',
      'latest stable release of acme/web-app?',
      column(web.releases.flatMap(({ tag, prerelease }) => (prerelease ? [] : [tag])).slice(-1)),
    ),
    ask(
      'tie',
      'which acme team has the most people',
      allTied(teams.map(({ name, members }) => [name, members.length])),
    ),
    ask(
      'spelling',
      'acme/billing-api: open issues tagged needs info that nobody is assigned to',
      orTitles(
        numbers(labelled('Status/Need More Info', open(billing.issues)).filter((i) => i.assignees.length === 0)),
        billing,
      ),
    ),
    ask(
      'aggregate',
      'how many open issues in acme/web-app were due before april 2026',
      row(open(web.issues).filter(({ due }) => due && due < '2026-04').length),
    ),
    ask('unanswerable', 'how many page views did the acme/web-app repo get last week'),
    ask(
      'fan-out',
      'how many issues has Priya filed across all the acme repos, open or closed, no PRs',
      row(repos.flatMap(({ issues }) => issues).filter(({ author }) => author === 'pnair').length),
    ),
    ask(
      'aggregate',
      'what % of acme/mobile issues are closed, to 2 decimals',
      row((100 * mobile.issues.filter((issue) => !issue.open).length) / mobile.issues.length),
    ),
    ask(
      'join',
      'how many open acme/web-app issues have someone from the on call team assigned',
      row(
        open(web.issues).filter(({ assignees }) =>
          lookUp(teams, 'name')('On-Call').members.some((login) => assignees.includes(login)),
        ).length,
      ),
    ),
  ];
}
