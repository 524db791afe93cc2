import pMap from 'p-map';
import { isOutlineObject, outlineAt } from '../rows/outline.ts';
import { RowSet } from '../rows/row-set.ts';
import type { Spool } from '../rows/spool.ts';
import type { Page } from './list.ts';
import { withListInside } from './one-row.ts';
import type { Reading } from './reading.ts';
import { namesRowField } from './response/split-response.ts';

// One response may be too small to show its shape: a list of one XML element, a map with two keys, an envelope with
// its list left out. The calls of a step make one table, so the response that shows the most decides for all.

interface Call {
  readonly reading?: Reading;
}

/** The page that shows best where a step's rows are. Undefined where none has any, or the SQL means whole responses. */
export function modelPage(calls: readonly Call[], names: ReadonlySet<string>): Page | undefined {
  if (meansWholeResponses(calls, names)) return undefined;
  const isCertain = ({ keyed, response, path = [] }: Page) =>
    keyed !== undefined || outlineAt(response.body, path) instanceof RowSet;
  const depth = ({ path = [] }: Page) => path.length;
  return listsOf(calls).sort(
    (a, b) => Number(isCertain(b)) - Number(isCertain(a)) || depth(a) - depth(b) || b.rows.count - a.rows.count,
  )[0];
}

/** Whether a call's rows were looked for elsewhere than the model has them. */
export function differsFrom({ first: { path, keyed, response }, count }: Reading, model: Page): boolean {
  if (path?.join() === model.path?.join() && !keyed === !model.keyed) return false;
  return count > 0 || (model.path?.length !== 0 && outlineAt(response.body, model.path ?? []) != null);
}

/** What the SQL names may be in only some of the responses. Once it makes one a row, all are. */
export async function alignOneRows<T extends Call>(calls: T[], names: ReadonlySet<string>, spool: Spool): Promise<T[]> {
  if (!meansWholeResponses(calls, names)) return calls;
  return pMap(
    calls,
    async (call) => {
      const { reading } = call;
      const isList =
        reading && !reading.isOneRow && (reading.first.keyed || (reading.first.mayBeOneRow && reading.count > 0));
      return isList ? { ...call, reading: await withListInside(reading, spool) } : call;
    },
    { concurrency: 1 },
  );
}

/** A longer response shows that a shorter one's round count was no cap. */
export function withoutDisprovedCaps<T extends Call>(calls: readonly T[]): T[] {
  const longest = calls.reduce((most, { reading }) => Math.max(most, reading?.first.rows.count ?? 0), 0);
  return calls.map((call) => {
    const { reading } = call;
    if (!reading?.unproved || reading.count === 0 || reading.count >= longest) return call;
    const notes = reading.notes.filter((note) => note !== reading.unproved);
    return { ...call, reading: { ...reading, unproved: undefined, notes } };
  });
}

function meansWholeResponses(calls: readonly Call[], names: ReadonlySet<string>): boolean {
  const whole = calls.flatMap(({ reading }) => (reading?.isOneRow ? [reading.first] : []));
  if (whole.some(({ keyed }) => keyed)) return true;
  const isNamed = ({ response: { body } }: Page) =>
    isOutlineObject(body) && Object.keys(body).some((key) => names.has(key.toLowerCase()));
  const mayBeWhole = (page: Page) => (page.keyed || page.mayBeOneRow) && !namesRowField(page, names);
  return whole.some(isNamed) && listsOf(calls).every(mayBeWhole);
}

function listsOf(calls: readonly Call[]): Page[] {
  return calls.flatMap(({ reading }) =>
    reading && !reading.isOneRow && reading.first.rows.count > 0 ? [reading.first] : [],
  );
}
