import { startDemo } from '../demo/start.ts';
import { startGitea, startGiteaWith } from '../test/integration/support/gitea.ts';
import { giteaOrg, seedGiteaOrg } from '../test/integration/support/gitea-org-seed.ts';
import { helpdesk } from '../test/integration/support/helpdesk-seed.ts';
import { startLedger } from '../test/integration/support/ledger-api.ts';
import { ledger } from '../test/integration/support/ledger-seed.ts';
import { startApp } from '../test/integration/support/server.ts';
import { demoQuestions } from './demo-questions.ts';
import { giteaQuestions } from './gitea-questions.ts';
import { hardQuestions } from './hard/questions.ts';
import { holdOutThirdsByTier, type Question } from './question.ts';

/** Running APIs and what is asked of them. */
export interface Suite {
  /** The `apis` section of apis.yaml. */
  readonly apis: object;
  readonly questions: readonly Question[];
  /** SQL that reads each table whole, so that Sluice has seen its values. It is not fitted to any question. */
  readonly warmUp: readonly string[];
  close(): Promise<void>;
}

export type SuiteName = keyof typeof SUITES;

export const HARD_SUITES = ['gitea-org', 'helpdesk', 'ledger'] as const satisfies SuiteName[];

/** Each starts its servers. */
export const SUITES = {
  async demo(): Promise<Suite> {
    const { libraryUrl, membersUrl, data, close } = await startDemo();
    return {
      apis: { library: { openapi: `${libraryUrl}/openapi.json` }, members: { graphql: membersUrl } },
      questions: holdOutThirdsByTier(demoQuestions(data)),
      warmUp: [
        ...['authors', 'books', 'loans', 'members.members', 'events'].map(readAll),
        readForEach('books', 'books_reviews(id := parent.id)'),
      ],
      close,
    };
  },

  async gitea(): Promise<Suite> {
    const { specUrl, token, truth, close } = await startGitea();
    return {
      apis: { gitea: { openapi: specUrl, auth: { bearer: token } } },
      questions: holdOutThirdsByTier(giteaQuestions(truth)),
      warmUp: readRepos(`users_repos(username := '${truth.owner}')`, ['issues', 'issues_comments', 'labels']),
      close,
    };
  },

  async 'gitea-org'(): Promise<Suite> {
    const { specUrl, token, truth, close } = await startGiteaWith(giteaOrg(), seedGiteaOrg);
    const org = `(org := '${truth.name}')`;
    const lists = ['issues', 'issues_comments', 'labels', 'milestones', 'pulls', 'releases', 'times'];
    return {
      apis: { gitea: { openapi: specUrl, auth: { bearer: token } } },
      questions: hardQuestions()['gitea-org'],
      warmUp: [
        ...readRepos(`orgs_repos${org}`, lists),
        readAll(`orgs_members${org}`),
        readAll(`orgs_teams${org}`),
        readForEach(`orgs_teams${org}`, 'teams_members(id := parent.id)'),
      ],
      close,
    };
  },

  async helpdesk(): Promise<Suite> {
    const { url, close } = await startApp('django_helpdesk.py', helpdesk());
    return {
      apis: { helpdesk: { openapi: `${url}/schema/` } },
      questions: hardQuestions().helpdesk,
      warmUp: ['teams', 'agents', 'customers', 'tickets', 'worklogs'].map(readAll),
      close,
    };
  },

  async ledger(): Promise<Suite> {
    const { url, close } = await startLedger(ledger());
    return {
      apis: { ledger: { openapi: `${url}/openapi.json` } },
      questions: hardQuestions().ledger,
      warmUp: ['codes', 'customers', 'invoices', 'payments'].map(readAll),
      close,
    };
  },
};

function readAll(table: string): string {
  return `SELECT * FROM ${table}`;
}

function readForEach(parent: string, child: string): string {
  return `SELECT child.* FROM ${parent} parent, ${child} child`;
}

/** Reads Gitea's repositories, and these lists of each. */
function readRepos(repos: string, lists: readonly string[]): string[] {
  const read = (list: string) => readForEach(repos, `repos_${list}(owner := parent.owner.login, repo := parent.name)`);
  return [readAll(repos), ...lists.map(read)];
}
