import { isObject, type Json } from '../../json.ts';
import {
  around,
  isOutlineObject,
  type Outline,
  type OutlineObject,
  outlineAt,
  withOutlineAt,
} from '../../rows/outline.ts';
import { RowSet } from '../../rows/row-set.ts';
import { type RowValue, rowSetOf } from '../../rows/row-set-of.ts';
import type { Spool } from '../../rows/spool.ts';
import type { Page, ParsedResponse } from '../list.ts';
import type { RowLocation } from './locate-rows.ts';
import { indexKeys } from './map-keys.ts';

export const KEY_COLUMN = '_key';
/** Where an entry's own `_key` goes, if it differs from the map's. */
const OWN_KEY = '_key_1';

/**
 * A page whose rows are the entries of a map. With `isStated`, the plan's `rows` leads to the map.
 *
 * @example
 * // {a1: {port: 80}} has the row {_key: 'a1', port: 80}, and {'2025-03-01': 7} the row {_key: '2025-03-01', value: 7}.
 */
export async function splitMap(
  response: ParsedResponse,
  { path, mayBeOneRow }: RowLocation,
  isStated: boolean,
  spool: Spool,
  first?: Page,
): Promise<Page> {
  const found = outlineAt(response.body, path);
  const keyed = isOutlineObject(found) ? found : {};
  // A page with no entries cannot show which of its keys are an index, but the first page did.
  const index = [...indexKeys(keyed), ...indexKeys(first?.keyed ?? {})];
  const entries = Object.entries(keyed);
  const rows = await rowSetOf(
    entries.flatMap(([key, value]) => (index.includes(key) ? [] : [rowOf(key, value)])),
    spool,
  );
  const aside = entries.filter(([key]) => index.includes(key));
  const envelope =
    aside.length > 0 ? withOutlineAt(response.body, path, Object.fromEntries(aside)) : around(response.body, path);
  return { response, rows, path, envelope, mayBeOneRow, keyed, ...(isStated && { whole: keyed }) };
}

/** Whether the SQL names one of a map's keys, which is not also a field of its rows. */
export function namesKey({ keyed = {}, rows: { type } }: Page, names: ReadonlySet<string>): boolean {
  const fields = type.kind === 'object' ? [...type.fields.keys()].map((field) => field.toLowerCase()) : [];
  // Plain values have no fields, so SQL that reads `value` means the rows, even if it calls something after a key.
  if (names.has('value') && fields.join() === `${KEY_COLUMN},value` && !Object.values(keyed).some(isOutlineObject))
    return false;
  const others = new Set([...names].filter((name) => !fields.includes(name)));
  return others.size > 0 && Object.keys(keyed).some((key) => others.has(key.toLowerCase()));
}

/** Whether a total above the number of entries is the sum of their values, of one of their fields, or of their lists' lengths. */
export function addsUpTo(map: OutlineObject, total: number | undefined): boolean {
  const entries = Object.values(map);
  if (total === undefined || total <= entries.length) return false;
  const amountOf = (value: Outline | undefined) =>
    value instanceof RowSet ? value.count : typeof value === 'number' ? value : 0;
  const paths = [[], ...Object.keys(entries.find(isOutlineObject) ?? {}).map((field) => [field])];
  return paths.some(
    (path) => entries.reduce<number>((sum, entry) => sum + amountOf(outlineAt(entry, path)), 0) === total,
  );
}

/** One map again, from the first page's map and the rows of all the pages. */
export function mapOf(first: OutlineObject, rows: readonly Json[]): RowValue {
  const holdsObjects = Object.values(first).some(isOutlineObject);
  const entries = rows
    .filter(isObject)
    .map(({ [KEY_COLUMN]: key, ...fields }) => [key, holdsObjects ? fields : fields.value]);
  return { ...Object.fromEntries(entries), ...first };
}

function rowOf(key: string, value: Outline): RowValue {
  if (!isOutlineObject(value)) return value === null ? { [KEY_COLUMN]: key } : { [KEY_COLUMN]: key, value };
  const own = value[KEY_COLUMN];
  if (own === undefined || own === key) return { [KEY_COLUMN]: key, ...value };
  return { ...value, [KEY_COLUMN]: key, [OWN_KEY]: own };
}
