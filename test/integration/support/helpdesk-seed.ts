import { DAY, isoDate, isoInstant } from '../../../demo/data.ts';
import { dice } from './dice.ts';

const HOUR = DAY / 24;
const TEAMS = ['Tier 1', 'Tier 2', 'Billing & Accounts'];
const AGENTS = [
  'Zoë Martin',
  'Sam Patel',
  'Ines Duarte',
  'Kofi Mensah',
  'Hana Sato',
  "Liam O'Connor",
  'Noor Haddad',
  'Piotr Nowak',
  'Ada Eze',
];
const BRANDS = ['North-Wind', 'Blue Fern', 'Kestrel', 'Oakline', 'Tidewater', 'Marlow', 'Juniper', 'Redstone'];
const TRADES = ['Logistics Ltd', 'Foods Inc.', 'Dental', 'Studios', 'Energy plc', 'Travel'];
const COUNTRIES = ['GB', 'US', 'DE', 'NL', 'FR'];
const PLANS = ['free', 'pro', 'enterprise'];
const CHANNELS = ['E-Mail', 'E-Mail', 'Live Chat', 'Phone', 'Web Form'];
const TAGS = ['refund-request', 'single-sign-on', 'data-export', 'outage', 'how-to'];
const SUBJECTS = ['Need a hand', 'Something is wrong', 'Quick question', 'Still waiting', 'Please call back'];

export type Helpdesk = ReturnType<typeof helpdesk>;

/** The rows of apps/django_helpdesk.py, under its models' field names. Priority 1 is urgent and 4 is low. */
export function helpdesk() {
  const { between, chance, pick } = dice(20_260_088);
  const teams = TEAMS.map((name, index) => ({ id: index + 1, name }));
  const agents = AGENTS.map((name, index) => ({
    id: index + 1,
    name,
    team_id: (index % teams.length) + 1,
    is_active: index < 7,
  }));
  const customers = BRANDS.flatMap((brand) => TRADES.map((trade) => `${brand} ${trade}`)).map((name, index) => {
    const plan = pick(PLANS);
    const monthly_fee = plan === 'free' ? 0 : between(4900, plan === 'pro' ? 30_000 : 250_000) / 100;
    return { id: index + 1, name, country: pick(COUNTRIES), plan, monthly_fee };
  });
  // Some customers have never written in.
  const writers = customers.filter(({ id }) => id % 11 !== 0);
  const tickets = Array.from({ length: 640 }, (_, index) => {
    const status = chance(0.7) ? 'resolved' : pick(['new', 'in_progress', 'on_hold']);
    const created = Date.UTC(2025, 6) + (index * 13 + between(0, 12)) * HOUR;
    const isResolved = status === 'resolved';
    return {
      id: index + 1,
      subject: pick(SUBJECTS),
      customer_id: pick(writers).id,
      assignee_id: status === 'new' && chance(0.6) ? null : pick(agents).id,
      status,
      priority: pick([1, 2, 2, 3, 3, 3, 4]),
      channel: pick(CHANNELS),
      tags: TAGS.filter(() => chance(0.18)),
      created_at: isoInstant(created),
      resolved_at: isResolved ? isoInstant(created + between(1, 120) * HOUR) : null,
      satisfaction: isResolved && chance(0.6) ? between(1, 5) : null,
    };
  });
  const worklogs = Array.from({ length: 420 }, (_, index) => {
    const ticket = pick(tickets);
    return {
      id: index + 1,
      ticket_id: ticket.id,
      agent_id: pick(agents).id,
      worked_on: isoDate(Date.parse(ticket.created_at)),
      minutes: between(1, 12) * 15,
      billable: chance(0.55),
    };
  });
  return { teams, agents, customers, tags: TAGS, tickets, worklogs };
}
