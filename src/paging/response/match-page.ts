import { around, isOutlineObject, type Outline, type OutlineObject, outlineAt } from '../../rows/outline.ts';
import { RowSet } from '../../rows/row-set.ts';
import type { Page, ParsedResponse } from '../list.ts';
import { describesResponse, IDENTITY, plain } from '../vocabulary.ts';

/** How many of a map's entries are compared. */
const SAMPLE = 50;

/**
 * What a response has in the place where `model`, the page of another call of its step, has its rows. Undefined where
 * it is of another shape.
 *
 * @example
 * // Beside `{base: 'EUR', rates: {'2025-03-03': 1.04}}`, the response `{base: 'USD', rates: {}}` has 'no rows'.
 */
export function matchPage({ body, untyped }: ParsedResponse, model: Page): 'rows' | 'no rows' | undefined {
  const { path = [], keyed, envelope } = model;
  if (!isOutlineObject(body)) return undefined;
  if (path.length === 0 && isEnvelope(body, {})) return 'no rows';
  const found = outlineAt(body, path);
  const rest = around(body, path);
  // An id makes the response a thing of its own, whatever lists it holds.
  if (Object.keys(rest).some((name) => IDENTITY.test(plain(name)) && !Object.hasOwn(envelope, name))) return undefined;
  if (isEmpty(found)) return isEnvelope(rest, envelope) ? 'no rows' : undefined;
  if (keyed) return isOutlineObject(found) && hasEntriesLike(found, model) ? 'rows' : undefined;
  if (path.length === 0) return undefined;
  const isOneItem = isOutlineObject(found) ? sharesField(Object.keys(found), model) : untyped !== undefined;
  return found instanceof RowSet || isOneItem ? 'rows' : undefined;
}

/** Why a page that does not match the model cannot simply join its rows. Undefined where it can. */
export function mismatchOf({ response, rows, path: own }: Page, model: Page): string | undefined {
  const { path = [] } = model;
  const isOtherList = own !== undefined && (path.length === 0 || outlineAt(response.body, path) === undefined);
  const fields = rows.type.kind === 'object' ? [...rows.type.fields.keys()] : [];
  const isRow = !own && fields.filter((field) => sharesField([field], model)).length * 2 > fields.length;
  if (rows.count === 0 || isOtherList || isRow) return undefined;
  const place = path.length > 0 ? `has its rows at "${path.join('.')}"` : 'is a list of rows';
  const other = own ? `at "${own.join('.')}"` : `is one row with the fields ${fields.slice(0, 10).join(', ')}`;
  return `The table mixes two shapes: one call's response ${place}, and another's ${other}. Set "rows" to the path of the rows, or to "." for one row a call.`;
}

function isEmpty(value: Outline | undefined): boolean {
  if (value instanceof RowSet) return value.count === 0;
  return isOutlineObject(value) ? Object.keys(value).length === 0 : value == null || value === '' || value === false;
}

/** Whether an object has no data but the kind that also stands around the model's rows. A new message may be a failure. */
function isEnvelope(object: OutlineObject, known: OutlineObject): boolean {
  return Object.entries(object).every(([name, value]) => {
    const usual = outlineAt(known, [name]);
    if (isEmpty(value)) return true;
    if (/^(message|msg)$/.test(plain(name))) return value === usual;
    if (describesResponse(plain(name))) return true;
    if (value instanceof RowSet) return !isEmpty(usual);
    return isOutlineObject(value) ? isEnvelope(value, isOutlineObject(usual) ? usual : {}) : usual !== undefined;
  });
}

function hasEntriesLike(map: OutlineObject, model: Page): boolean {
  const kindOf = (value: Outline) => (value instanceof RowSet ? 'list' : typeof value);
  const sample = (object: OutlineObject = {}) => Object.values(object).slice(0, SAMPLE);
  const kinds = new Set(sample(model.keyed).map(kindOf));
  const isAlike = (value: Outline) =>
    kinds.has(kindOf(value)) && (!isOutlineObject(value) || sharesField(Object.keys(value), model));
  return sample(map).every((value) => isEmpty(value) || isAlike(value));
}

function sharesField(names: readonly string[], { rows: { type } }: Page): boolean {
  return type.kind === 'object' && names.some((name) => type.fields.has(name));
}
