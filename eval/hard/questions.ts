import { giteaOrg } from '../../test/integration/support/gitea-org-seed.ts';
import { helpdesk } from '../../test/integration/support/helpdesk-seed.ts';
import { ledger } from '../../test/integration/support/ledger-seed.ts';
import { holdOutThirds } from '../question.ts';
import { giteaOrgQuestions } from './gitea-org-questions.ts';
import { helpdeskQuestions } from './helpdesk-questions.ts';
import { ledgerQuestions } from './ledger-questions.ts';

/** The hard questions of each suite. Every third is held out, counting through all three suites. */
export function hardQuestions() {
  const first = holdOutThirds(giteaOrgQuestions(giteaOrg()));
  const second = holdOutThirds(helpdeskQuestions(helpdesk()), first.length);
  const third = holdOutThirds(ledgerQuestions(ledger()), first.length + second.length);
  return { 'gitea-org': first, helpdesk: second, ledger: third };
}
