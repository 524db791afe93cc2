import type { HARD_SUITES } from '../../eval/suites.ts';

const repo = (name: string) => `owner := 'acme', repo := '${name}'`;
const issues = (name: string) => `repos_issues(${repo(name)}, type := 'issues')`;
const label = (name: string) => `list_contains([l.name FOR l IN labels], '${name}')`;
const team = (name: string) => `orgs_teams(org := 'acme') t, teams_members(id := t.id) m WHERE t.name = '${name}'`;
const MOST = 'GROUP BY 1 QUALIFY rank() OVER (ORDER BY count(*) DESC) = 1';
const TOP_3 = 'GROUP BY 1 ORDER BY count(*) DESC LIMIT 3';
const OPEN_IN_WEB = `${issues('web-app')} WHERE state = 'open'`;
const ORG_ISSUES = "orgs_repos(org := 'acme') r, repos_issues(owner := 'acme', repo := r.name, type := 'issues') i";

const GITEA_ORG = [
  `SELECT count(*) FROM ${OPEN_IN_WEB} AND ${label('Kind/Bug')}`,
  `SELECT count(*) FROM ${OPEN_IN_WEB} AND ${label('Kind/Bug')} AND ${label('Priority/High')}`,
  `SELECT a.login FROM ${issues('web-app')}, unnest(assignees) u(a) WHERE state = 'open' ${MOST}`,
  `SELECT title FROM ${issues('billing-api')}, unnest(assignees) u(a) WHERE state = 'open' AND strip_accents(a.full_name) = 'Maria Garcia'`,
  `SELECT count(*) FROM ${OPEN_IN_WEB} AND milestone.title = 'v2.1'`,
  `SELECT open_issues FROM repos_milestones(${repo('web-app')}) WHERE title = 'v3.0'`,
  `SELECT title FROM repos_pulls(${repo('web-app')}) WHERE state = 'closed' AND NOT merged`,
  `SELECT m.full_name FROM ${team('Back-End')}`,
  `SELECT r.full_name, count(*) FROM ${ORG_ISSUES} WHERE i.state = 'open' GROUP BY 1`,
  `SELECT sum(time) / 3600 FROM repos_times(${repo('web-app')})`,
  `SELECT user_name, sum(time) / 3600 FROM repos_times(${repo('web-app')}) GROUP BY 1`,
  `SELECT c.user.login FROM repos_issues_comments(${repo('web-app')}) c ${TOP_3}`,
  `SELECT tag_name FROM repos_releases(${repo('web-app')}) WHERE NOT prerelease ORDER BY published_at DESC LIMIT 1`,
  `SELECT t.name FROM orgs_teams(org := 'acme') t, teams_members(id := t.id) m ${MOST}`,
  `SELECT number FROM ${issues('billing-api')} WHERE state = 'open' AND ${label('Status/Need More Info')} AND assignee IS NULL`,
  `SELECT count(*) FROM ${OPEN_IN_WEB} AND due_date < '2026-04-01'`,
  `SELECT count(*) FROM ${ORG_ISSUES} WHERE i.user.full_name LIKE 'Priya %'`,
  `SELECT round(100 * avg((state = 'closed')::INT), 2) FROM ${issues('mobile')}`,
  `SELECT count(DISTINCT number) FROM ${issues('web-app')}, unnest(assignees) u(a) WHERE state = 'open' AND a.login IN (SELECT m.login FROM ${team('On-Call')})`,
];

const BY_CUSTOMER = 'tickets t JOIN customers c ON c.id = t.customer';
const BY_AGENT = 'tickets t JOIN agents a ON a.id = t.assignee';
const URGENT_ENTERPRISE = `${BY_CUSTOMER} WHERE priority = 1 AND status <> 'resolved' AND plan = 'enterprise'`;
const HOURS = 'sum(epoch(duration::INTERVAL)) / 3600';
const BILLABLE = "billable AND worked_on BETWEEN '2026-01-01' AND '2026-03-31'";

const HELPDESK = [
  "SELECT count(*) FROM tickets WHERE channel = 'E-Mail' AND strftime(created_at, '%Y-%m') = '2026-03'",
  "SELECT count(*) FROM tickets WHERE priority = 1 AND status <> 'resolved'",
  `SELECT t.id FROM ${URGENT_ENTERPRISE}`,
  `SELECT sum(monthly_fee) FROM customers WHERE id IN (SELECT c.id FROM ${URGENT_ENTERPRISE})`,
  `SELECT a.name FROM ${BY_AGENT} WHERE status = 'on_hold' ${MOST}`,
  `SELECT avg(satisfaction) FROM ${BY_AGENT} WHERE strip_accents(a.name) LIKE 'Zoe %'`,
  `SELECT count(*) FROM ${BY_CUSTOMER} WHERE c.name = 'North-Wind Logistics Ltd'`,
  `SELECT ${HOURS} FROM worklogs WHERE ${BILLABLE}`,
  `SELECT t.name, ${HOURS} FROM worklogs w JOIN agents a ON a.id = w.agent JOIN teams t ON t.id = a.team WHERE ${BILLABLE} GROUP BY 1`,
  "SELECT sum(monthly_fee) FROM customers WHERE country = 'GB'",
  `SELECT c.name FROM ${BY_CUSTOMER} WHERE list_contains(tags, 'refund-request') ${TOP_3}`,
  "SELECT name FROM customers WHERE plan <> 'free' AND id NOT IN (SELECT customer FROM tickets)",
  "SELECT avg(epoch(resolved_at - created_at)) / 3600 FROM tickets WHERE list_contains(tags, 'single-sign-on')",
  `SELECT count(*) FROM ${BY_AGENT} WHERE status <> 'resolved' AND NOT is_active`,
  'SELECT channel FROM tickets GROUP BY 1 ORDER BY avg(satisfaction) LIMIT 1',
  'SELECT channel FROM tickets GROUP BY 1 ORDER BY avg(satisfaction) DESC LIMIT 1',
  `SELECT c.name FROM ${BY_CUSTOMER} WHERE satisfaction = 1 ${MOST}`,
  `SELECT c.name FROM ${BY_CUSTOMER} JOIN worklogs w ON w.ticket = t.id GROUP BY 1 ORDER BY ${HOURS} DESC LIMIT 1`,
  `SELECT count(*) FROM ${BY_AGENT} JOIN teams m ON m.id = a.team WHERE channel = 'Live Chat' AND m.name = 'Tier 2'`,
];

const amount = (field: string) => `replace(${field}, ',', '')::DECIMAL(12, 2)`;
const date = (field: string) => `strptime(${field}, '%d/%m/%Y')`;
const code = (group: string, text: string) => `(SELECT cd FROM codes WHERE grp = '${group}' AND txt = '${text}')`;
const status = (text: string) => `stat = ${code('STAT', text)}`;
const TOTAL = `sum(${amount('amt')})`;
const INVOICES = 'invoices i JOIN customers c USING (cust_no)';
const SWISS_WHOLESALE = `ctry = 'CHE' AND seg = ${code('SEG', 'WHOLESALE')}`;

const LEDGER = [
  `SELECT count(*) FROM invoices WHERE ${status('IN DISPUTE')}`,
  `SELECT ${TOTAL} FROM invoices WHERE ${status('IN DISPUTE')}`,
  `SELECT ${TOTAL} FROM invoices WHERE inv_dt LIKE '%/03/2026' AND NOT ${status('CANCELLED')}`,
  `SELECT ${TOTAL} FROM invoices WHERE inv_dt LIKE '%/02/2026' AND NOT ${status('CANCELLED')}`,
  'SELECT due_dt FROM invoices WHERE inv_no = 4417',
  `SELECT amt FROM invoices ORDER BY ${amount('amt')} DESC LIMIT 1`,
  `SELECT name FROM ${INVOICES} WHERE ${status('CANCELLED')} ${MOST}`,
  `SELECT max(${date('inv_dt')}) FROM ${INVOICES} WHERE strip_accents(name) = 'MULLER & SOHNE PAPER'`,
  `SELECT txt, ${TOTAL} FROM payments JOIN codes ON grp = 'METH' AND cd = meth WHERE year(${date('pay_dt')}) = 2025 GROUP BY 1`,
  `SELECT name FROM customers WHERE ${SWISS_WHOLESALE}`,
  `SELECT count(*) FROM ${INVOICES} WHERE ${SWISS_WHOLESALE} AND ${status('OPEN')}`,
  `SELECT sum(${amount('i.amt')} - coalesce(${amount('p.amt')}, 0)) FROM invoices i LEFT JOIN payments p USING (inv_no) WHERE ${status('OPEN')}`,
  `SELECT name FROM ${INVOICES} WHERE ${status('OPEN')} ${TOP_3}`,
  `SELECT count(*) FROM invoices JOIN payments USING (inv_no) WHERE ${status('PAID')} AND ${date('pay_dt')} > ${date('due_dt')}`,
  `SELECT count(*) FROM payments WHERE meth = ${code('METH', 'CHEQUE')} AND ${amount('amt')} > 5000`,
  'SELECT name FROM customers QUALIFY rank() OVER (ORDER BY cr_lim DESC) = 1',
  `SELECT avg(date_diff('day', ${date('inv_dt')}, ${date('pay_dt')})) FROM ${INVOICES} JOIN payments USING (inv_no) WHERE ${status('PAID')} AND seg = ${code('SEG', 'PUBLIC SECTOR')}`,
  `SELECT name FROM ${INVOICES} WHERE year(${date('inv_dt')}) = 2025 AND NOT ${status('CANCELLED')} GROUP BY 1 ORDER BY ${TOTAL} DESC LIMIT 3`,
  `SELECT count(*) FROM ${INVOICES} WHERE blocked = 'X' AND ${date('inv_dt')} BETWEEN '2026-01-05' AND '2026-02-10'`,
];

/** A plan that is only SQL for each answerable hard question, in the questions' order. A model wrote them. */
export const HARD_SQL: Record<(typeof HARD_SUITES)[number], readonly string[]> = {
  'gitea-org': GITEA_ORG,
  helpdesk: HELPDESK,
  ledger: LEDGER,
};
