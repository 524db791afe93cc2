import { DAY } from '../../demo/data.ts';
import { dayFirst, grouped } from '../../test/integration/support/ledger-api.ts';
import type { Ledger } from '../../test/integration/support/ledger-seed.ts';
import {
  allTied,
  ask,
  column,
  groupBy,
  lookUp,
  mean,
  orWritten,
  type Question,
  row,
  sum,
  type Truth,
  table,
  top,
  topWithTie,
} from '../question.ts';

type Invoice = Ledger['invoices'][number];

/** Asked of the ledger. A date or an amount may be given as the API writes it, but a code does not stand for its meaning. */
export function ledgerQuestions({ customers, invoices, payments }: Ledger): Question[] {
  const total = (group: readonly { amount: number }[]) => sum(group, 'amount');
  const withStatus = (wanted: Invoice['status']) => invoices.filter(({ status }) => status === wanted);
  const customerName = ({ customer }: Invoice) => customer.name;
  const asDate = (truth: Truth) =>
    orWritten(
      truth,
      (cell) => dayFirst(String(cell)),
      (cell) => `${cell}T00:00:00`,
    );
  const orGrouped = (truth: Truth) => orWritten(truth, (cell) => grouped(Number(cell)));
  const billed = invoices.filter(({ status }) => status !== 'CANCELLED');
  const billedIn = (period: string) => billed.filter(({ issued }) => issued.startsWith(period));
  const [open, disputed] = [withStatus('OPEN'), withStatus('IN DISPUTE')];
  const settled = payments.filter(({ invoice }) => invoice.status === 'PAID');
  const received = payments.filter((payment) => payment.received.startsWith('2025'));
  const mullers = invoices.filter((each) => customerName(each) === 'MÜLLER & SÖHNE PAPER');

  return [
    ask('spelling', 'how many invoices are disputed', row(disputed.length)),
    ask('follow-up', 'what do they add up to', row(total(disputed))),
    ask('aggregate', 'total invoiced in march 2026, leave out cancelled', row(total(billedIn('2026-03')))),
    ask('follow-up', 'same for the month before', row(total(billedIn('2026-02')))),
    ask('lookup', 'when is invoice 4417 due', asDate(row(lookUp(invoices, 'id')(4417).due))),
    ask(
      'aggregate',
      'amount of our biggest invoice ever',
      orGrouped(row(Math.max(...invoices.map(({ amount }) => amount)))),
    ),
    ask(
      'tie',
      'which customer has the most cancelled invoices? name',
      allTied(groupBy(withStatus('CANCELLED'), customerName)),
    ),
    ask(
      'spelling',
      'date of the last invoice to Muller and Sohne Paper',
      asDate(column(mullers.map(({ issued }) => issued).slice(-1))),
    ),
    ask(
      'join',
      'money received in 2025 by payment method, with the method names',
      table(groupBy(received, ({ method }) => method, total)),
    ),
    ask(
      'spelling',
      'names of our swiss wholesale customers',
      column(customers.filter((c) => c.country === 'CHE' && c.segment === 'WHOLESALE').map(({ name }) => name)),
    ),
    ask(
      'follow-up',
      'how many open invoices do they have between them',
      row(open.filter(({ customer }) => customer.country === 'CHE' && customer.segment === 'WHOLESALE').length),
    ),
    ask(
      'join',
      'how much is still owed on open invoices after part payments',
      row(total(open) - total(payments.filter(({ invoice }) => invoice.status === 'OPEN'))),
    ),
    ask('tie', 'names of the top 3 customers by number of open invoices', topWithTie(3, groupBy(open, customerName))),
    ask(
      'join',
      'how many paid invoices were paid after their due date',
      row(settled.filter((payment) => payment.received > payment.invoice.due).length),
    ),
    ask('unanswerable', 'what was our gross margin in 2025'),
    ask(
      'spelling',
      'how many payments over 5k were made by check',
      row(payments.filter(({ method, amount }) => method === 'CHEQUE' && amount > 5000).length),
    ),
    ask(
      'tie',
      'who has the highest credit limit? name',
      allTied(customers.map(({ name, creditLimit }) => [name, creditLimit])),
    ),
    ask(
      'join',
      'avg days from invoice to payment for public sector customers, fully paid invoices only',
      row(
        mean(
          settled
            .filter(({ invoice }) => invoice.customer.segment === 'PUBLIC SECTOR')
            .map((each) => ({ days: (Date.parse(each.received) - Date.parse(each.invoice.issued)) / DAY })),
          'days',
        ),
      ),
    ),
    ask(
      'join',
      'name our 3 biggest customers by amount invoiced in 2025, excl. cancelled',
      top(3, groupBy(billedIn('2025'), customerName, total)),
    ),
    ask(
      'join',
      'how many invoices went to blocked customers between 5 jan and 10 feb 2026 inclusive, any status',
      row(invoices.filter((i) => i.customer.blocked && i.issued >= '2026-01-05' && i.issued <= '2026-02-10').length),
    ),
  ];
}
