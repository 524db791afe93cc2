import { invalidPlan } from '../errors.ts';
import { exactNumber, isList, isObject, type Json, type JsonObject, stringifyJson, withoutBigints } from '../json.ts';
import type { Plan } from '../plan/schema.ts';
import { isJsonText, parseJsonText } from '../sources/json-text.ts';
import { referenceOf } from '../sources/references.ts';
import { didYouMean } from '../suggest.ts';
import { isDate } from './match/tokens.ts';
import type { Param, ParamType, Recipe } from './recipe.ts';

type ParsedValue = { readonly value: Json } | { readonly fault: string };

const EXPECTED: Record<ParamType, string> = {
  string: 'text',
  integer: 'a whole number (as text, if it has more than 15 digits)',
  number: 'a number',
  boolean: 'true or false',
  date: 'a date such as 2026-03-01',
  array: 'a list',
  object: 'an object',
};

/** Checks a caller's values, and gives every param of the plan its own value or its default. */
export function fillParams({ name, params }: Recipe, given: JsonObject): JsonObject {
  const names = Object.keys(params);
  const known = names.length > 0 ? ` Its params are ${names.join(', ')}.` : ' It takes none.';
  const faults = Object.keys(given)
    .filter((key) => !names.includes(key))
    .map((key) => `There is no param "${key}".${didYouMean(key, names) || known}`);
  const filled = Object.entries(params).map(([key, param]) => {
    const value = Object.hasOwn(given, key) ? given[key] : undefined;
    // Models and forms send null or empty text for a field that they do not use. Only free text can really be empty.
    const takesEmptyText = param.type === 'string' && !param.enum && param.default !== null;
    const isBlank = value == null || (value === '' && !takesEmptyText);
    if (isBlank && param.default === undefined) faults.push(`"${key}" is required.`);
    const reading = isBlank ? { value: param.default ?? null } : readValue(param, fromJsonText(key, param, value));
    if ('fault' in reading) faults.push(`"${key}" ${reading.fault}`);
    return [key, 'value' in reading ? reading.value : null];
  });
  if (faults.length > 0) throw invalidPlan(`Recipe "${name}": ${faults.join(' ')}`);
  return Object.fromEntries(filled);
}

/** A recipe's tool asks for an object, and for a list whose items have no type, as JSON text. */
function fromJsonText(key: string, { type, items }: Param, value: Json): Json {
  if (items === 'object' && isList(value)) return value.map((item) => fromJsonText(key, { type: items }, item));
  const isOpen = type === 'object' || (type === 'array' && (items === undefined || items === 'object'));
  return isOpen && isJsonText(value) ? parseJsonText(key, value) : value;
}

/** The value in the param's own type and spelling, or the end of a sentence that says what is wrong with it. */
export function readValue(param: Param, input: Json): ParsedValue {
  if (param.type === 'array') {
    const items = (isList(input) ? input : [input]).map((item) => readValue({ ...param, type: param.items }, item));
    const values = items.flatMap((item) => ('value' in item ? [item.value] : []));
    const fault = items.find((item) => 'fault' in item)?.fault;
    return fault ? { fault: `has an item that ${fault}` } : { value: values };
  }
  const value = param.type ? convert(input, param.type) : input;
  if (value === undefined) return { fault: `must be ${EXPECTED[param.type as ParamType]}.` };
  if (param.enum) return readMember(param.enum, value);
  if (Number(value) < (param.minimum ?? -Infinity)) return { fault: `must be at least ${param.minimum}.` };
  if (Number(value) > (param.maximum ?? Infinity)) return { fault: `must be at most ${param.maximum}.` };
  if (param.pattern && !new RegExp(param.pattern, 'u').test(String(value))) {
    return { fault: `must match ${param.pattern}.` };
  }
  return { value };
}

/** The param that a bare value declares: of its type, with it as the default. */
export function paramLike(value: Json): Param {
  const types = new Set(isList(value) ? value.map(typeOf) : []);
  if (types.has('number')) types.delete('integer');
  const [items] = types.size === 1 ? types : [];
  return { type: typeOf(value), ...(items && items !== 'array' && { items }), default: value };
}

export function typeOf(value: Json): ParamType | undefined {
  if (value === null) return undefined;
  if (typeof value === 'object') return isList(value) ? 'array' : 'object';
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'integer';
  return typeof value as ParamType;
}

export function inputSchema({ params }: Recipe): JsonObject {
  const required = Object.keys(params).filter((key) => params[key]?.default === undefined);
  const properties = Object.fromEntries(Object.entries(params).map(([key, param]) => [key, propertySchema(param)]));
  const schema = { type: 'object', properties, ...(required.length > 0 && { required }), additionalProperties: false };
  return withoutBigints(schema) as JsonObject;
}

/** The plan with these values. A query parameter whose list is null is removed, since the runner would refuse it. */
export function planWith({ plan, params }: Pick<Recipe, 'plan' | 'params'>, values: JsonObject): Plan {
  if (Object.keys(values).length === 0) return plan;
  const isAbsent = (key = '') => values[key] === null && (params[key]?.type ?? 'array') === 'array';
  const present = (fields: JsonObject) =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => !isAbsent(referenceOf(value))));
  const steps = plan.steps.map((step) =>
    step.query_params ? { ...step, query_params: present(step.query_params) } : step,
  );
  return { params: values, ...plan, steps };
}

/** Values to check a recipe with, where no caller has given any. */
export function sampleParams({ params }: Recipe): JsonObject {
  return Object.fromEntries(Object.entries(params).map(([key, param]) => [key, param.default ?? sample(param)]));
}

/** The description with its placeholders filled in, followed by any other param that differs from its default. */
export function describeCall({ description, params }: Recipe, values: JsonObject): string {
  const show = (value: Json | undefined) =>
    typeof value === 'string' ? value : stringifyJson(value ?? 'any').replaceAll('"', '');
  const others = Object.keys(params)
    .filter((key) => !description.includes(`{${key}}`) && show(values[key]) !== show(params[key]?.default))
    .map((key) => `${key}: ${show(values[key])}`);
  const filled = description.replace(/\{(\w+)\}/g, (whole, key) =>
    Object.hasOwn(params, key) ? show(values[key]) : whole,
  );
  return others.length > 0 ? `${filled} (${others.join(', ')})` : filled;
}

function convert(value: Json, type: ParamType): Json | undefined {
  if (type === 'object') return isObject(value) ? value : undefined;
  // A double this large has already lost digits.
  if (typeof value === 'object' || (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)) {
    return undefined;
  }
  if (type === 'string') return String(value);
  const text = String(value).trim();
  if (type === 'boolean') return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
  if (type === 'date') return isDate(text) ? text : undefined;
  if (type === 'integer') return /^-?\d+(\.0+)?$/.test(text) ? exactNumber(text.replace(/\..*/, '')) : undefined;
  if (typeof value === 'number') return value;
  return /^-?\d+(\.\d+)?$/.test(text) ? exactNumber(text) : undefined;
}

function readMember(members: readonly Json[], value: Json): ParsedValue {
  if (members.includes(value)) return { value };
  const [alike, ...others] = members.filter((member) => String(member).toLowerCase() === String(value).toLowerCase());
  if (alike !== undefined && others.length === 0) return { value: alike };
  return { fault: `must be one of ${members.join(', ')}.` };
}

function propertySchema({ type, items, description, default: fallback, ...limits }: Param): object {
  const notes = { description, default: fallback ?? undefined };
  if (type === 'array') return { type, items: propertySchema({ type: items, ...limits }), ...notes };
  if (typeof fallback === 'bigint') return { type: 'string', ...notes };
  return { ...(type === 'date' ? { type: 'string', format: 'date' } : { type }), ...limits, ...notes };
}

function sample(param: Param): Json {
  if (param.default === null) return null;
  if (param.type === 'array') return [sample({ ...param, type: param.items })];
  const samples = { boolean: true, date: '2000-01-01', object: {}, string: '1' };
  const type = param.type ?? 'string';
  return param.enum?.[0] ?? (type === 'integer' || type === 'number' ? (param.minimum ?? 1) : samples[type]);
}
