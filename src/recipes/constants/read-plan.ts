import { unescape as unescapeUrl } from 'node:querystring';
import { digest } from '../../digest.ts';
import { exactNumber, isList, isObject, type Json } from '../../json.ts';
import type { Plan } from '../../plan/schema.ts';
import { referenceOf } from '../../sources/references.ts';
import type { SqlEngine } from '../../sql/engine-types.ts';
import type { Collector, Constant, Context, PlanParts } from './constant.ts';
import { readSql } from './read-sql.ts';

const PARSE_TIMEOUT = 30_000;
export const REQUEST_FIELDS = ['path_params', 'query_params', 'header_params', 'body', 'variables'];

/** Takes a plan apart. `pathValues` are the segments of its paths that stand for a placeholder, such as the 7 in `/orders/7`. */
export async function readPlan(plan: Plan, engine: SqlEngine, pathValues: readonly string[] = []): Promise<PlanParts> {
  const { params = {} } = plan;
  const constants: Constant[] = [];
  const code: string[] = [];
  const collect: Collector = {
    value(value, context) {
      const inner = (key: string, name = key) => ({ ...context, name, keys: [...context.keys, key] });
      if (isList(value)) return value.map((item, at) => collect.value(item, inner(String(at), context.name)));
      if (isObject(value)) return sorted(value).map(([key, field]) => [key, collect.value(field, inner(key))]);
      if (value === null || typeof value === 'boolean') return value;
      const isText = typeof value === 'string';
      const reference = context.param || context.range ? undefined : referenceOf(value);
      if (reference) return collect.param(reference, context);
      constants.push({ ...context, value: String(value), isText });
      return isText ? 'text' : 'number';
    },
    param(name, context) {
      const param = [name, ...Object.keys(params)].find(
        (key) => Object.hasOwn(params, key) && key.toLowerCase() === name.toLowerCase(),
      );
      if (param === undefined) return `$${name}`;
      return collect.value(params[param] ?? null, { ...context, param, keys: ['params', param], range: undefined });
    },
    code: (...names) => void code.push(...names.filter((name) => name !== undefined)),
  };

  async function readField(field: string, value: Json, keys: string[]): Promise<unknown> {
    const context: Context = { name: '', place: field === 'path_params' ? 'path' : 'request', keys };
    if (field === 'sql' || field === 'for_each' || field === 'until') {
      return readSql(String(value), keys, collect, (sql) => engine.parse(sql, AbortSignal.timeout(PARSE_TIMEOUT)));
    }
    if (field === 'query') return readDocument(String(value), context, collect);
    if (field === 'path') return readPath(String(value), pathValues, context, collect);
    if (field === 'rows') collect.code(String(value));
    const isSent = REQUEST_FIELDS.includes(field) || field === 'max_rows';
    return isSent ? collect.value(value, { ...context, name: field }) : value;
  }

  const shape: unknown[] = [];
  for (const [at, step] of plan.steps.entries()) {
    for (const [field, value] of sorted(step)) {
      shape.push([at, field, await readField(field, value, ['steps', String(at), field])]);
    }
  }
  if (plan.sql) shape.push(await readField('sql', plan.sql, ['sql']));
  return { shape: digest(shape), constants, code: code.join('\n') };
}

function readPath(path: string, pathValues: readonly string[], context: Context, collect: Collector): string {
  collect.code(path.split('?')[0]);
  return path.replace(/(?<=[?&]([^=&]+)=)[^&]+|(?<=^[^?]*\/)[^/?]+/g, (text, name: string | undefined, start) => {
    const value = unescapeUrl(name ? text.replaceAll('+', ' ') : text);
    if (!name && !pathValues.includes(value)) return text;
    const found: Context = { ...context, name: name ?? '', place: name ? 'request' : 'path' };
    const range = { start, end: start + text.length, syntax: 'url' } as const;
    const reference = referenceOf(value);
    return `{${reference ? collect.param(reference, found) : collect.value(value, { ...found, range })}}`;
  });
}

async function readDocument(document: string, context: Context, collect: Collector): Promise<string> {
  const { parse, print, visit } = await import('graphql');
  const names: string[] = [];
  const shape = visit(parse(document), {
    enter(node) {
      if (node.kind === 'Argument' || node.kind === 'ObjectField') names.push(node.name.value);
      if (node.kind === 'Field') collect.code(node.name.value, node.alias?.value);
    },
    leave(node) {
      if (node.kind === 'Argument' || node.kind === 'ObjectField') names.pop();
      if (node.kind === 'OperationDefinition') return { ...node, name: undefined };
      const isNumber = node.kind === 'IntValue' || node.kind === 'FloatValue';
      if (!node.loc || !(isNumber || node.kind === 'StringValue' || node.kind === 'EnumValue')) return undefined;
      const range = { start: node.loc.start, end: node.loc.end, syntax: 'graphql' } as const;
      const found = { ...context, name: names.at(-1) ?? '', range };
      return { ...node, value: collect.value(isNumber ? exactNumber(node.value) : node.value, found) };
    },
  });
  return print(shape);
}

function sorted(fields: object): [string, Json][] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
}
