import { Hono } from 'hono';
import { listen, origin, stop } from '../../../demo/start.ts';
import type { Ledger } from './ledger-seed.ts';
import type { Server } from './server.ts';

const PAGE_SIZE = 100;
/** The same digits mean different things in different groups. */
const CODES = {
  STAT: { OPEN: '10', PAID: '20', 'IN DISPUTE': '35', CANCELLED: '90' },
  SEG: { WHOLESALE: '10', 'PUBLIC SECTOR': '20', RETAIL: '35' },
  METH: { 'BANK TRANSFER': 'Z1', 'CREDIT CARD': 'Z4', 'DIRECT DEBIT': 'Z2', CHEQUE: 'Z7' },
};

type Row = Record<string, string>;

export const padded = (id: number) => String(id).padStart(8, '0');
export const dayFirst = (isoDate: string) => isoDate.split('-').reverse().join('/');
export const grouped = (amount: number) => amount.toLocaleString('en-US', { minimumFractionDigits: 2 });

/** Serves the ledger with opaque codes, day-first dates and amounts as text. Its spec, at /openapi.json, gives only types. */
export async function startLedger(data: Ledger): Promise<Server> {
  const lists = Object.entries(listsOf(data));
  const app = new Hono();
  const paths = Object.fromEntries(lists.map(([name, rows]) => [`/${name}`, { get: operation(rows) }]));
  app.get('/openapi.json', (c) => c.json({ openapi: '3.0.3', info: { title: 'AR', version: '1' }, paths }));
  for (const [name, rows] of lists) {
    app.get(`/${name}`, (c) => {
      const offset = Number(c.req.query('offset') ?? 0);
      const limit = Math.min(Number(c.req.query('limit') ?? PAGE_SIZE), PAGE_SIZE);
      return c.json({ total: rows.length, items: rows.slice(offset, offset + limit) });
    });
  }
  const server = await listen(app, '127.0.0.1');
  return { url: origin(server), close: () => stop(server) };
}

function listsOf({ customers, invoices, payments }: Ledger): Record<string, Row[]> {
  return {
    codes: Object.entries(CODES).flatMap(([grp, codes]) =>
      Object.entries(codes).map(([txt, cd]) => ({ grp, cd, txt })),
    ),
    customers: customers.map((each) => ({
      cust_no: padded(each.id),
      name: each.name,
      ctry: each.country,
      seg: CODES.SEG[each.segment],
      cr_lim: each.creditLimit.toFixed(2),
      blocked: each.blocked ? 'X' : '',
      since: dayFirst(each.since),
    })),
    invoices: invoices.map((each) => ({
      inv_no: padded(each.id),
      cust_no: padded(each.customer.id),
      inv_dt: dayFirst(each.issued),
      due_dt: dayFirst(each.due),
      amt: grouped(each.amount),
      stat: CODES.STAT[each.status],
    })),
    payments: payments.map((each) => ({
      pay_no: padded(each.id),
      inv_no: padded(each.invoice.id),
      pay_dt: dayFirst(each.received),
      amt: grouped(each.amount),
      meth: CODES.METH[each.method],
    })),
  };
}

function operation([first = {}]: readonly Row[]): object {
  const properties = Object.fromEntries(Object.keys(first).map((field) => [field, { type: 'string' }]));
  const items = { type: 'array', items: { type: 'object', properties } };
  const schema = { type: 'object', properties: { total: { type: 'integer' }, items } };
  return {
    parameters: ['offset', 'limit'].map((name) => ({ name, in: 'query', schema: { type: 'integer' } })),
    responses: { 200: { description: 'OK', content: { 'application/json': { schema } } } },
  };
}
