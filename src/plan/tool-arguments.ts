import { isList, isObject, type Json, type JsonObject } from '../json.ts';
import { checkDepth, isJsonText, parseJsonText } from '../sources/json-text.ts';
import { PLAN_FIELDS, type Schema, STEP_FIELDS } from './tool-schema.ts';

/** Every field of a plan or a step, and `plan`, in which a result's plan may be sent back whole. */
const FIELDS = new Map(Object.entries<Schema>({ ...PLAN_FIELDS, ...STEP_FIELDS, plan: { type: 'object' } }));
/** These start at 1, so a 0 means "not set". */
const COUNTS = new Set(['max_rows', 'limit']);

/**
 * A tool call's arguments as their sender meant them. Fields that came as JSON text are parsed, and the placeholders
 * that models and forms put in the fields they do not use are removed. The values inside a field are left alone.
 *
 * @example
 * readArguments({ path: '/orders', query_params: '{"status":"paid"}', steps: [], max_rows: 0 })
 * // { path: '/orders', query_params: { status: 'paid' } }
 */
export function readArguments(args: JsonObject): JsonObject {
  checkDepth(args);
  const fields = Object.entries(args).map(([name, value]) => [name, readField(name, value)] as const);
  return Object.fromEntries(fields.filter(([name, value]) => !isPlaceholder(name, value, args)));
}

function readField(name: string, written: Json): Json {
  const type = FIELDS.get(name)?.type;
  // A body is parsed later, once the operation's media type is known.
  if (name === 'body' || (type !== 'object' && type !== 'array')) return written;
  const value = written === 'null' || isJsonText(written) ? parseJsonText(name, written) : written;
  if (name === 'plan' && isObject(value)) return readArguments(value);
  if (name !== 'steps' || !isList(value)) return value;
  return value.map((step) => (isObject(step) ? readArguments(step) : step)).filter((step) => !isEmpty(step));
}

function isPlaceholder(name: string, value: Json, step: JsonObject): boolean {
  // Some writes require a body and take an empty one, so there `{}` is a value.
  if (name === 'body' && mayWrite(step)) return value == null || value === '';
  // An empty object under a misspelt name is left for the plan's check to point out.
  if (isEmpty(value)) return FIELDS.has(name) || value == null || typeof value === 'string';
  if (name === 'body') return typeof value === 'string' && /^(\{\s*\}|\[\s*\]|null)$/.test(value.trim());
  if (name === 'method') return isEmpty(step.path) && (isGet(value) || !isEmpty(step.query));
  if (name === 'poll') return isObject(value) && Object.values(value).every((part) => !part);
  if (name === 'optional' || name === 'allow_404') return value === false;
  return COUNTS.has(name) && (value === 0 || value === '0');
}

/** A REST step whose method, in its own field or before the path, is not GET. */
function mayWrite({ method, path }: JsonObject): boolean {
  if (typeof path !== 'string' || isEmpty(path)) return false;
  return !isGet(isEmpty(method) ? (/^\s*([a-z]+)\s+\//i.exec(path)?.[1] ?? 'GET') : method);
}

function isGet(method: Json | undefined): boolean {
  return typeof method === 'string' && method.trim().toUpperCase() === 'GET';
}

function isEmpty(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value == null || (typeof value === 'object' && Object.keys(value).length === 0);
}
