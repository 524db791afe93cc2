import { DAY, isoDate } from '../../../demo/data.ts';
import { dice } from './dice.ts';

const FAMILIES = ['MÜLLER & SÖHNE', "O'BRIEN", 'VAN DIJK', 'ST. CLAIR', 'ROSSI', 'LINDQVIST', 'NOVAK', 'FERREIRA'];
const TRADES = ['TOOLS', 'PAPER', 'MARINE', 'TEXTILES', 'GLASS'];
const COUNTRIES = ['DEU', 'CHE', 'AUT', 'NLD', 'GBR'];
const SEGMENTS = ['RETAIL', 'WHOLESALE', 'PUBLIC SECTOR'] as const;
const METHODS = ['BANK TRANSFER', 'BANK TRANSFER', 'CREDIT CARD', 'DIRECT DEBIT', 'CHEQUE'] as const;

export type Ledger = ReturnType<typeof ledger>;

/** Accounts receivable in plain values. ledger-api.ts serves them as an old system would. */
export function ledger() {
  const { between, chance, pick } = dice(20_260_015);
  const customers = FAMILIES.flatMap((family) => TRADES.map((trade) => `${family} ${trade}`)).map((name, index) => ({
    id: 101 + index * 3,
    name,
    country: pick(COUNTRIES),
    segment: pick(SEGMENTS),
    creditLimit: pick([800, 2500, 9000, 15_000, 40_000, 120_000]),
    blocked: chance(0.15),
    since: isoDate(Date.UTC(2012, 0) + between(0, 4500) * DAY),
  }));
  const invoices = Array.from({ length: 900 }, (_, index) => {
    const issued = Date.UTC(2025, 0) + Math.floor(index * 0.6) * DAY;
    return {
      id: 4001 + index,
      customer: pick(customers),
      issued: isoDate(issued),
      due: isoDate(issued + pick([14, 30, 60]) * DAY),
      amount: between(4000, chance(0.5) ? 99_999 : 1_800_000) / 100,
      status: chance(0.65) ? ('PAID' as const) : pick(['OPEN', 'OPEN', 'OPEN', 'IN DISPUTE', 'CANCELLED'] as const),
    };
  });
  // A paid invoice has one payment for all of it, and an open one may have a payment for a part.
  const payments = invoices
    .filter(({ status }) => status === 'PAID' || (status === 'OPEN' && chance(0.3)))
    .map((invoice, index) => ({
      id: 70_001 + index,
      invoice,
      received: isoDate(Date.parse(invoice.issued) + between(3, 75) * DAY),
      amount: invoice.status === 'PAID' ? invoice.amount : Math.floor(invoice.amount * 0.4),
      method: pick(METHODS),
    }));
  return { customers, invoices, payments };
}
