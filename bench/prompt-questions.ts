// Model-written and model-labelled. Each need is a GET path, with `|` between paths that serve equally well.

export interface BusinessQuestion {
  readonly api: string;
  readonly question: string;
  readonly needs: readonly (readonly string[])[];
  /** Every third one is held out: no rule or weight is chosen by looking at it. */
  readonly isHeldOut: boolean;
}

const REPO = '/repos/{owner}/{repo}';
const JIRA = '/rest/api/3';

const BY_API: Record<string, readonly (readonly [question: string, ...needs: string[]])[]> = {
  github: [
    ['How many open bugs are there in acme/api?', `${REPO}/issues|/search/issues`],
    ['Who merged the most PRs in acme/api last month?', `${REPO}/pulls`, `${REPO}/pulls/{pull_number}`],
    ["Which of acme's repos haven't been touched in a year?", '/orgs/{org}/repos|/search/repositories'],
    ['How often did CI fail on main in acme/web this week?', `${REPO}/actions/runs`],
    ['When did we last ship a version of acme/cli?', `${REPO}/releases|${REPO}/releases/latest`],
    ['Who is on the platform team at acme?', '/orgs/{org}/teams/{team_slug}/members'],
    ['Any critical vulnerabilities still open across the acme org?', '/orgs/{org}/dependabot/alerts'],
    ['Who reviewed the most pull requests in acme/api?', `${REPO}/pulls`, `${REPO}/pulls/{pull_number}/reviews`],
    ['Commits per person in acme/web since March', `${REPO}/commits|/search/commits`],
    ['Which milestones in acme/api are overdue, and how much is left in each?', `${REPO}/milestones`],
  ],
  stripe: [
    ['What was our revenue last month?', '/v1/charges|/v1/balance_transactions|/v1/payment_intents'],
    ['Top 10 customers by spend this year, with their emails', '/v1/charges|/v1/invoices', '/v1/customers'],
    ['Who still owes us money?', '/v1/invoices'],
    ["What's our MRR right now?", '/v1/subscriptions'],
    ['How much did we refund in Q3, by reason?', '/v1/refunds'],
    ['Any chargebacks we need to respond to this week?', '/v1/disputes'],
    ['How much did we pay in Stripe fees in December?', '/v1/balance_transactions|/v1/balance/history'],
    ['How many people cancelled last month, and which products were they on?', '/v1/subscriptions', '/v1/products'],
    ['When does the next payout hit our bank, and how much is it?', '/v1/payouts'],
    ['Why are card payments failing? Give me the top decline reasons', '/v1/charges|/v1/payment_intents'],
  ],
  jira: [
    ['How many open bugs does the PAY project have?', `${JIRA}/search`],
    ["What's on Dana's plate right now?", `${JIRA}/search`],
    ['How many hours were logged on PAY-142, and by whom?', `${JIRA}/issue/{issueIdOrKey}/worklog`],
    [
      'Which releases of PAY are past their date and not out yet?',
      `${JIRA}/project/{projectIdOrKey}/versions|${JIRA}/project/{projectIdOrKey}/version`,
    ],
    ['List our projects and who leads each', `${JIRA}/project/search|${JIRA}/project`],
    ['Tickets closed last week, per assignee', `${JIRA}/search`],
    ['Who moved OPS-77 to Done, and when?', `${JIRA}/issue/{issueIdOrKey}/changelog`],
    ['Who is in the contractors group?', `${JIRA}/group/member`],
    ['Which blockers in OPS have had no comment for a week?', `${JIRA}/search`, `${JIRA}/issue/{issueIdOrKey}/comment`],
    ['How many deactivated accounts do we have?', `${JIRA}/users/search|${JIRA}/users`],
  ],
  slack: [
    ['Which channels have the most people in them?', '/conversations.list'],
    [
      'Who posted most in #support last week?',
      '/conversations.list',
      '/conversations.history',
      '/users.list|/users.info',
    ],
    ['How many guests do we have?', '/users.list|/admin.users.list'],
    ['Has anyone mentioned the Globex renewal?', '/search.messages'],
    ['What are the biggest files people have uploaded?', '/files.list'],
    ["Who's in #leadership?", '/conversations.list', '/conversations.members', '/users.list|/users.info'],
    ['Which channels have been dead for 90 days?', '/conversations.list', '/conversations.history'],
    ['Who is in the oncall group?', '/usergroups.list', '/usergroups.users.list', '/users.list|/users.info'],
    ["Who hasn't logged in this month?", '/team.accessLogs', '/users.list'],
    ["What's pinned in #announcements?", '/conversations.list', '/pins.list'],
  ],
};

export const QUESTIONS: readonly BusinessQuestion[] = Object.entries(BY_API)
  .flatMap(([api, rows]) => rows.map(([question, ...needs]) => ({ api, question, needs })))
  .map(({ needs, ...rest }, at) => ({ ...rest, needs: needs.map((need) => need.split('|')), isHeldOut: at % 3 === 2 }));
