import { isList, isObject, type Json, type JsonObject, stringifyJson } from '../../json.ts';
import type { Outline } from '../../rows/outline.ts';
import { readJson } from '../../rows/read-json.ts';
import { RowSet } from '../../rows/row-set.ts';
import type { Spool } from '../../rows/spool.ts';
import type { ValueType } from '../../rows/value-type.ts';
import { DETAILS, describesResponse, isTotal, plain, ROWS, showsPaging } from '../vocabulary.ts';

/**
 * Some APIs write their envelope as an array: a pair of the rows and a count or details, or the envelope as the only
 * item, as MongoDB's `$facet` does. This gives it as an object, and undefined for any other body.
 *
 * @example
 * await envelopeInArray([{ total: 2 }, [{ id: 1 }, { id: 2 }]]) // { total: 2, 1: [{ id: 1 }, { id: 2 }] }
 * await envelopeInArray([{ metadata: [{ total: 1 }], data: [{ id: 1 }] }]) // { metadata: { total: 1 }, data: [{ id: 1 }] }
 */
export async function envelopeInArray(body: Outline | undefined, spool: Spool): Promise<Outline | undefined> {
  if (!(body instanceof RowSet)) return undefined;
  let envelope: JsonObject | undefined;
  if (body.count === 2 && body.type.kind === 'unknown') envelope = fromPair(await body.values());
  if (body.count === 1 && isBareEnvelope(body.type)) envelope = fromOnlyItem(body.first() as JsonObject);
  return envelope && readJson([Buffer.from(stringifyJson(envelope))], { spool, maxDepth: Infinity, lines: false });
}

function fromPair(pair: readonly Json[]): JsonObject | undefined {
  const at = pair.findIndex((each) => isList(each) && each.every(isObject));
  const other = pair[1 - at];
  const details = typeof other === 'number' ? { total_count: other } : other;
  return at >= 0 && isObject(details) ? { ...details, [at]: pair[at] ?? null } : undefined;
}

/** The details are lists of one too, or of none when nothing matched. */
function fromOnlyItem(item: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(item).map(([name, value]) => [name, isList(value) && !isRows(name) ? (value[0] ?? null) : value]),
  );
}

/** An object with any data of its own is a row, in a list that happens to have one. */
function isBareEnvelope(type: ValueType): boolean {
  if (type.kind !== 'object') return false;
  const others = [...type.fields].filter(([name, { kind }]) => kind !== 'list' || !isRows(name));
  const words = others.map(([name]) => plain(name));
  const tellsOfPage = words.some((word) => isTotal(word) || showsPaging(word) || DETAILS.test(word));
  return type.fields.size === others.length + 1 && words.every(describesResponse) && tellsOfPage;
}

function isRows(name: string): boolean {
  return ROWS.test(plain(name));
}
