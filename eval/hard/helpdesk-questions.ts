import type { Helpdesk } from '../../test/integration/support/helpdesk-seed.ts';
import {
  allTied,
  ask,
  column,
  groupBy,
  lookUp,
  mean,
  type Question,
  row,
  sum,
  table,
  top,
  topWithTie,
} from '../question.ts';

type Ticket = Helpdesk['tickets'][number];

const URGENT = 1;
const HOUR = 3_600_000;

/** Asked of a help desk on Django REST Framework. */
export function helpdeskQuestions({ teams, agents, customers, tickets, worklogs }: Helpdesk): Question[] {
  const [team, agent] = [lookUp(teams, 'id'), lookUp(agents, 'id')];
  const [customer, ticket] = [lookUp(customers, 'id'), lookUp(tickets, 'id')];
  const customerOf = ({ customer_id }: Ticket) => customer(customer_id);
  const customerName = (each: Ticket) => customerOf(each).name;
  const assigned = (group: Ticket[]) => group.flatMap(({ assignee_id }) => (assignee_id ? [agent(assignee_id)] : []));
  const ratings = (group: Ticket[]) => group.flatMap(({ satisfaction }) => (satisfaction ? [{ satisfaction }] : []));
  const hoursToResolve = (group: Ticket[]) =>
    group.flatMap(({ created_at, resolved_at }) =>
      resolved_at ? [{ hours: (Date.parse(resolved_at) - Date.parse(created_at)) / HOUR }] : [],
    );
  const unresolved = tickets.filter(({ status }) => status !== 'resolved');
  const urgent = unresolved.filter(({ priority }) => priority === URGENT);
  const march = tickets.filter(({ created_at }) => created_at.startsWith('2026-03'));
  const billable = worklogs.filter((log) => log.billable && log.worked_on >= '2026-01' && log.worked_on < '2026-04');
  const british = customers.filter(({ country }) => country === 'GB');
  const refunds = tickets.filter(({ tags }) => tags.includes('refund-request'));

  return [
    ask(
      'spelling',
      'how many tickets came in by email in march 2026',
      row(march.filter(({ channel }) => channel === 'E-Mail').length),
    ),
    ask('aggregate', 'how many urgent tickets are still unresolved', row(urgent.length)),
    ask(
      'follow-up',
      'which of them are from enterprise customers? just the ids',
      column(urgent.filter((each) => customerOf(each).plan === 'enterprise').map(({ id }) => id)),
    ),
    ask(
      'follow-up',
      'what do those customers pay us a month, in total',
      row(
        sum(
          [...new Set(urgent.map(customerOf))].filter(({ plan }) => plan === 'enterprise'),
          'monthly_fee',
        ),
      ),
    ),
    ask(
      'tie',
      'which agent has the most tickets on hold',
      allTied(groupBy(assigned(tickets.filter(({ status }) => status === 'on_hold')), ({ name }) => name)),
    ),
    ask(
      'spelling',
      "Zoe's avg csat on her tickets",
      row(
        mean(ratings(tickets.filter((t) => t.assignee_id === lookUp(agents, 'name')('Zoë Martin').id)), 'satisfaction'),
      ),
    ),
    ask(
      'spelling',
      'how many tickets has northwind logistics raised',
      row(tickets.filter((each) => customerName(each) === 'North-Wind Logistics Ltd').length),
    ),
    ask('aggregate', 'billable hours logged in Q1 2026', row(sum(billable, 'minutes') / 60)),
    ask(
      'follow-up',
      'by team pls',
      table(
        groupBy(
          billable,
          ({ agent_id }) => team(agent(agent_id).team_id).name,
          (group) => sum(group, 'minutes') / 60,
        ),
      ),
    ),
    ask('spelling', 'total MRR from UK customers', row(sum(british, 'monthly_fee'))),
    ask('tie', 'top 3 customers by number of refund tickets', topWithTie(3, groupBy(refunds, customerName))),
    ask(
      'join',
      'any paying customers that never opened a ticket? names',
      column(
        customers.filter((c) => c.plan !== 'free' && !tickets.some((t) => t.customer_id === c.id)).map((c) => c.name),
      ),
    ),
    ask(
      'spelling',
      'avg hours to resolve for SSO tickets',
      row(mean(hoursToResolve(tickets.filter(({ tags }) => tags.includes('single-sign-on'))), 'hours')),
    ),
    ask(
      'join',
      'how many unresolved tickets are sitting with deactivated agents',
      row(assigned(unresolved).filter(({ is_active }) => !is_active).length),
    ),
    ask(
      'aggregate',
      'which channel has the worst avg satisfaction',
      top(
        1,
        groupBy(
          tickets,
          ({ channel }) => channel,
          (group) => -mean(ratings(group), 'satisfaction'),
        ),
      ),
    ),
    ask(
      'follow-up',
      'and the best?',
      top(
        1,
        groupBy(
          tickets,
          ({ channel }) => channel,
          (group) => mean(ratings(group), 'satisfaction'),
        ),
      ),
    ),
    ask(
      'tie',
      'which customer gave us the most 1 star ratings',
      allTied(
        groupBy(
          tickets.filter(({ satisfaction }) => satisfaction === 1),
          customerName,
        ),
      ),
    ),
    ask(
      'join',
      'which customer have we logged the most time on, billable or not',
      top(
        1,
        groupBy(
          worklogs,
          ({ ticket_id }) => customerName(ticket(ticket_id)),
          (group) => sum(group, 'minutes'),
        ),
      ),
    ),
    ask('unanswerable', "what's each agent's salary"),
    ask(
      'spelling',
      'how many chat tickets are assigned to tier two agents, any status',
      row(
        assigned(tickets.filter(({ channel }) => channel === 'Live Chat')).filter(
          ({ team_id }) => team(team_id).name === 'Tier 2',
        ).length,
      ),
    ),
  ];
}
