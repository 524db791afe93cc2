import { SluiceError } from '../../errors.ts';
import { isObject } from '../../json.ts';
import { around, isOutlineObject, listPaths, type Outline, type OutlineObject, outlineAt } from '../../rows/outline.ts';
import { RowSet } from '../../rows/row-set.ts';
import { rowSetOf } from '../../rows/row-set-of.ts';
import type { Spool } from '../../rows/spool.ts';
import type { ValueType } from '../../rows/value-type.ts';
import type { Page, ParsedResponse } from '../list.ts';
import {
  DETAILS,
  describesResponse,
  ESTIMATE,
  IDENTITY,
  isTotal,
  LABEL,
  plain,
  SCHEMA,
  showsPaging,
} from '../vocabulary.ts';
import { KEY_COLUMN, namesKey } from './keyed-rows.ts';
import { type Expectation, locateRows, type RowLocation, rowsPath } from './locate-rows.ts';

/** What is known of the rows before a response arrives. */
export interface ExpectedRows extends Expectation {
  /** The `rows` of the step or the config. */
  readonly stated: string | undefined;
  readonly declared: ValueType | undefined;
}

/** The response has no list at all. Another call of the step may yet show that an empty one is left out. */
export class NoListError extends SluiceError {}

/** Stands among the SQL's names when it goes through a row's fields without naming them. */
export const EVERY_FIELD = '*';
/** The columns of `json_each` and UNPIVOT, which say nothing of the rows that the SQL means. */
const OF_AN_ENTRY = /^(key|name|value)$/;

/** The response is an envelope with no list in it. */
const LEFT_OUT: RowLocation = { path: [], mayBeOneRow: true };

/** Where a response's rows are, by the spec and the response together. Undefined when it is one row. */
export function findRows(body: Outline | undefined, expected: ExpectedRows, first?: Page): RowLocation | undefined {
  const { stated, declared } = expected;
  if (stated !== undefined) {
    const path = rowsPath(stated);
    const isLeftOut = path && outlineAt(body, path) === undefined && countsNoRows(body, true);
    return isLeftOut ? LEFT_OUT : path && { path, mayBeOneRow: false };
  }
  if (first?.path && first.rows.count > 0) return { path: first.path, mayBeOneRow: false };

  const promised = declared && locateRows(declared, expected);
  const seen = locateRows(sketch(body), expected);
  const holdsRows = (location: RowLocation | undefined) => {
    const list = location && outlineAt(body, location.path);
    return list instanceof RowSet && list.count > 0;
  };
  if (promised && outlineAt(body, promised.path) instanceof RowSet) return promised;
  // A list of column names or schemas may remain where the rows are left out.
  const hasOtherRows = holdsRows(seen) && !SCHEMA.test(plain(seen?.path.at(-1) ?? ''));
  if (!hasOtherRows && countsNoRows(body, promised !== undefined || expected.paged)) return LEFT_OUT;
  if (seen && !promised && isDescribedWhole(body, declared)) return undefined;
  if (seen && (holdsRows(seen) || !promised)) return seen;
  if (!isOutlineObject(body)) return promised;
  if (promised && promised.path.length > 0 && outlineAt(body, promised.path) !== undefined) return promised;
  const holder = promised && promised.path.length > 1 ? outlineAt(body, promised.path.slice(0, -1)) : undefined;
  if (!seen && isOutlineObject(holder) && Object.keys(holder).length === 0) return LEFT_OUT;
  return seen ?? absentList(body, promised, { ...expected, paged: expected.paged || first?.path !== undefined });
}

/** Splits a response into its rows and what stands around them. */
export async function splitResponse(
  response: ParsedResponse,
  location: RowLocation | undefined,
  spool: Spool,
): Promise<Page> {
  const { body } = response;
  const path = location?.path;
  const isLeftOut = path?.length === 0 && isOutlineObject(body);
  const found = isLeftOut ? undefined : outlineAt(body, path ?? []);
  if (found === undefined && path && location !== LEFT_OUT && isOutlineObject(body) && hasOtherData(body, path))
    throw noRowsAt(path, body);
  if (body instanceof RowSet && body.count > 0 && path?.length) {
    throw new SluiceError(
      'bad_response',
      `The response is itself a list, and has no rows at "${path.join('.')}". Remove "rows".`,
    );
  }
  if (typeof body === 'string' && path) {
    throw new SluiceError('bad_response', `A list was expected, but the API sent text: ${body.slice(0, 200)}`);
  }
  return {
    response,
    rows: found instanceof RowSet ? found : await rowSetOf(rowsIn(found, path), spool),
    path: found instanceof RowSet ? (path ?? []) : path,
    envelope: isLeftOut ? body : around(body, path ?? []),
    mayBeOneRow: location?.mayBeOneRow,
  };
}

/**
 * Whether SQL that uses these names means the whole response as one row: it names the list, or it names fields around
 * the list and none of the rows' own. It may also go through the fields unnamed, or name a key of a map.
 */
export function meansOneRow(page: Page, names: ReadonlySet<string>): boolean {
  const { mayBeOneRow, keyed, wrapper, envelope, rows, declaredRow } = page;
  if (keyed && names.has(KEY_COLUMN)) return false;
  if (keyed && namesKey(page, names)) return true;
  if (!keyed && !mayBeOneRow) return false;
  const named = (keys: Iterable<string>) => [...keys].map((key) => key.toLowerCase()).filter((key) => names.has(key));
  const ofRows = named(
    [rows.type, declaredRow].flatMap((type) => (type?.kind === 'object' ? [...type.fields.keys()] : [])),
  );
  if (names.has(EVERY_FIELD) && ofRows.every((key) => OF_AN_ENTRY.test(key))) return true;
  // A map that `rows` leads to has no fields around it.
  if (keyed && page.whole) return false;
  const isOuter = (key: string) => !ofRows.includes(key);
  const ofEnvelope = named(
    [envelope, outlineAt(envelope, [wrapper ?? ''])].filter(isOutlineObject).flatMap(Object.keys),
  );
  return (
    named(namesOfList(page)).some(isOuter) ||
    (ofEnvelope.some(isOuter) && ofRows.every((key) => ofEnvelope.includes(key)))
  );
}

/** The names by which SQL reaches the list when the response is one row. */
export function namesOfList({ path = [], wrapper }: Page): readonly string[] {
  return path.slice(0, wrapper === undefined ? 1 : 2);
}

export function namesRowField({ rows: { type } }: Page, names: ReadonlySet<string>): boolean {
  return type.kind === 'object' && [...type.fields.keys()].some((key) => names.has(key.toLowerCase()));
}

/** Whether the response states a total of zero. Unless a page is expected, a plain `count` or a thing's own total is none. */
function countsNoRows(body: Outline | undefined, expectsPage: boolean): boolean {
  if (
    !isOutlineObject(body) ||
    listPaths(body).some((path) => (outlineAt(body, path.split('.')) as RowSet | undefined)?.count === 0)
  )
    return false;
  const fields = Object.entries(body).map(([name, value]) => ({ word: plain(name), value }));
  const isZero = (value: Outline) => value === 0 || value === '0';
  const inDetails = fields.some(
    ({ word, value }) =>
      DETAILS.test(word) &&
      isOutlineObject(value) &&
      Object.entries(value).some(([name, count]) => isTotal(name) && isZero(count)),
  );
  if (expectsPage) return inDetails || fields.some(({ word, value }) => isTotal(word) && isZero(value));
  const has = (words: RegExp) => fields.some(({ word }) => words.test(word));
  if (has(/^link$/) && isZero(body.total ?? null)) return true;
  const isThing = has(IDENTITY) || has(LABEL);
  return (
    !isThing &&
    (inDetails || fields.some(({ word, value }) => /^total(results|rows|records|hits)$/.test(word) && isZero(value)))
  );
}

/** Many servers leave an empty list out. What remains is no rows, unless it holds a count above zero or other data. */
function absentList(
  body: OutlineObject,
  promised: RowLocation | undefined,
  { paged }: Expectation,
): RowLocation | undefined {
  const fields = Object.entries(body).map(([name, value]) => ({ word: plain(name), value }));
  if (!fields.every(({ word, value }) => value === null || describesResponse(word))) return undefined;
  const isCount = (word: string) => isTotal(word) || ESTIMATE.test(word);
  const leadsOn = fields.some(({ word, value }) => value && showsPaging(word) && !isCount(word));
  if (!leadsOn && fields.some(({ word, value }) => isCount(word) && Number(value) > 0)) return undefined;
  const isPage = promised !== undefined || paged || fields.some(({ word }) => showsPaging(word));
  return isPage ? { path: promised?.path ?? [], mayBeOneRow: !leadsOn } : undefined;
}

/** The spec knows every field, and still found no rows: a thing whose id or second list this response left out. */
function isDescribedWhole(body: Outline | undefined, declared: ValueType | undefined): boolean {
  if (declared?.kind !== 'object' || !isOutlineObject(body)) return false;
  const isPage = [...declared.fields.keys()].some((name) => showsPaging(plain(name)));
  return !isPage && Object.keys(body).every((name) => declared.fields.has(name));
}

function hasOtherData(body: OutlineObject, [holder]: readonly string[]): boolean {
  return Object.entries(body).some(([name, value]) => {
    if (value === null || describesResponse(plain(name))) return false;
    return name !== holder || listPaths(value).length > 0;
  });
}

/** PHP writes a list whose indexes do not start at 0, as a later page's may not, as an object. */
function rowsIn(found: Outline | undefined, path: readonly string[] | undefined): Outline[] {
  const entries = path?.length && isOutlineObject(found) ? Object.entries(found) : [];
  if (entries.length > 0 && entries.every(([key]) => /^\d+$/.test(key))) return entries.map(([, row]) => row);
  return found == null ? [] : [found];
}

function noRowsAt(path: readonly string[], body: OutlineObject): SluiceError {
  const lists = listPaths(body);
  const offered =
    lists.length > 0
      ? `Its lists are: ${lists.join(', ')}.`
      : `Its fields are: ${Object.keys(body).slice(0, 30).join(', ')}.`;
  return new (lists.length > 0 ? SluiceError : NoListError)(
    'bad_response',
    `The response has no rows at "${path.join('.')}". ${offered} Set "rows" to the right one.`,
  );
}

/** Enough of a response's type to find its rows: its objects, and what kind of value each list holds. */
export function sketch(outline: Outline | undefined): ValueType {
  if (outline instanceof RowSet) {
    if (outline.count === 0) return { kind: 'list', item: { kind: 'unknown' } };
    return {
      kind: 'list',
      item: isObject(outline.first()) ? { kind: 'object', fields: new Map() } : { kind: 'string' },
    };
  }
  if (!isOutlineObject(outline)) return { kind: 'unknown' };
  return { kind: 'object', fields: new Map(Object.entries(outline).map(([name, field]) => [name, sketch(field)])) };
}
