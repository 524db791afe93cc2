import { isOutlineObject, type OutlineObject } from '../../rows/outline.ts';
import { RowSet } from '../../rows/row-set.ts';
import { describesResponse, isTotal, OWN_ID, plain } from '../vocabulary.ts';

/** What is known of one value of an object that may be a map. */
export interface Entry {
  readonly kind: 'object' | 'list' | 'number' | 'null' | 'other';
  /** The keys of an object, or of the objects in a list. */
  readonly fields?: readonly string[];
  /** What a list holds. Absent if it is empty. */
  readonly items?: 'objects' | 'scalars';
  /** The field of an object that repeats its key, as a Consul service's `ID` does. */
  readonly keyField?: string;
}

const SAMPLE = 50;
const MOST_INDEX_KEYS = 4;
const LONGEST_KEY = 500;
/** No field is called this: a number, a date, a UUID or a hash, an address. */
const NEVER_A_NAME =
  /^(-?\d+(\.\d+)*|\d{4}[-/](\d\d?|[QW]\d\d?)([-/]\d\d?)?([T ]\d\d.*)?|\d\d?[/.-]\d\d?[/.-]\d{4}|(0x)?(?=.*\d)[\da-f-]{12,}|[^@\s]+@[^@\s]+\.\w+)$/i;
/** These leave out `line1`, `ipv6`, `sha256`, `24h` and `last_30_days`. */
const LIKE_AN_ID = [
  /^[\w.:/-]*([-:]\d+|\d{4}\w*)$/, // web-1, order_20417
  /[A-Za-z]\d+[A-Za-z]+\d|^(?=.*\d)[A-Za-z\d]{16,}$/, // U024BE7LH
  /^[A-Z\d]+(-[A-Z\d]+)+$|^[A-Z]+\d{3,}$/, // THVRQM-UCIBS, A123
  /^[a-z]{2,8}_(?=.*[A-Z])[A-Za-z\d]{10,}$|^-[\w-]{15,}$/, // cus_NffrFeUfNVHib, -NxAbCdEfGhIjKlMn
  NEVER_A_NAME,
];
const CODE = /^[A-Z][A-Z\d/_.-]+$/;
/** How many entries it takes to show a map, the less its keys show. */
const LEAST = { ids: 2, numbered: 4, codes: 4, things: 6, codesOfNumbers: 8, words: 20 };

/**
 * Whether an object's keys are data, such as ids or dates, and not the names of its fields. `{billing: {...}, shipping:
 * {...}}` is no map, however alike the two are. `total` is a count that stands beside the object.
 */
export function looksKeyed(keys: readonly string[], entryAt: (key: string) => Entry, total?: number): boolean {
  if (keys.length === 0) return false;
  // The last keys count too, since JavaScript puts the numeric ones first.
  const sample = keys.length > SAMPLE ? [...keys.slice(0, SAMPLE / 2), ...keys.slice(-SAMPLE / 2)] : keys;
  if (sample.some((key) => key.length > LONGEST_KEY)) return false;
  if (sample.every((key) => NEVER_A_NAME.test(key))) return true;
  const entries: Entry[] = [];
  for (const key of sample) {
    const entry = entryAt(key);
    if (entry.kind === 'null') continue;
    if (entry.kind === 'other' || entry.kind !== (entries[0] ?? entry).kind) return false;
    entries.push(entry);
  }
  const [first] = entries;
  const areIds = sample.filter((key) => LIKE_AN_ID.some((form) => form.test(key))).length >= sample.length * 0.8;
  const areCodes = sample.every((key) => CODE.test(key));
  if (!first) return false;
  if (first.kind === 'number') return (areIds || areCodes) && keys.length >= LEAST.codesOfNumbers;
  if (first.kind === 'list') {
    // Such as Consul's catalog, which gives each service's tags.
    const holds = new Set(entries.flatMap(({ items }) => items ?? []));
    const areTags = holds.size === 1 && holds.has('scalars');
    if ((areIds && keys.length >= LEAST.ids) || (areTags && keys.length >= LEAST.things)) return true;
    // Such as Prometheus's metadata, which gives each metric's descriptions.
    const filled = entries.filter(({ items }) => items);
    const least = areCodes ? LEAST.codes : LEAST.words;
    return keys.length >= least && filled.length >= LEAST.codes && areAlike(filled);
  }
  if (entries.every(({ keyField }) => keyField !== undefined) && (keys.length > 1 || /id$/i.test(first.keyField ?? '')))
    return true;
  const areNumbered = sample.every((key) => /\d/.test(key));
  const haveIds = entries.every(({ fields }) => fields?.some((field) => OWN_ID.test(field)));
  const { length } = entries;
  const isEnough =
    length >= LEAST.words ||
    (areIds && length >= LEAST.ids) ||
    (areNumbered && length >= LEAST.numbered) ||
    (areCodes && length >= LEAST.codes) ||
    (haveIds && length >= LEAST.things) ||
    // `{data: {user: {...}}, count: 1}` holds one thing.
    (total === keys.length && (total > 1 || areIds || areNumbered || areCodes));
  return isEnough && areAlike(entries);
}

/**
 * The fields that stand among a map's entries and list or count them. None unless the other keys can only be data.
 *
 * @example indexKeys({ uids: ['11', '22'], 11: {...}, 22: {...} }) // ['uids']
 */
export function indexKeys(object: OutlineObject): string[] {
  const keys = Object.keys(object);
  // JavaScript puts numeric keys first, and an API puts its index first or last.
  if (!keys.slice(0, MOST_INDEX_KEYS + 1).some((key) => NEVER_A_NAME.test(key))) return [];
  const others = keys.filter((key) => !isOutlineObject(object[key]));
  if (others.length > MOST_INDEX_KEYS || others.some((key) => NEVER_A_NAME.test(key))) return [];
  const entries = keys.filter((key) => !others.includes(key));
  const isIndex = (key: string) => {
    const value = object[key];
    if (value instanceof RowSet) return value.count === entries.length && entries.includes(String(value.first()));
    return isTotal(key) && Number(value) >= entries.length;
  };
  const areAside = others.some(isIndex) && others.every((key) => isIndex(key) || describesResponse(plain(key)));
  return areAside && entries.every((key) => NEVER_A_NAME.test(key)) ? others : [];
}

/** Whether most of each object's fields are ones that most of the objects have. */
function areAlike(entries: readonly Entry[]): boolean {
  const uses = new Map<string, number>();
  for (const { fields = [] } of entries) for (const field of fields) uses.set(field, (uses.get(field) ?? 0) + 1);
  const isCommon = (field: string) => (uses.get(field) ?? 0) * 2 > entries.length;
  const alike = entries.filter(
    ({ fields = [] }) => fields.length > 0 && fields.filter(isCommon).length * 2 >= fields.length,
  );
  return alike.length >= entries.length * 0.8;
}
