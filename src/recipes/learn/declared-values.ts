import { unescape as unescapeUrl } from 'node:querystring';
import type { Json } from '../../json.ts';
import type { CheckedPlan, CheckedStep } from '../../plan/check/checked-plan.ts';
import type { ValueType } from '../../rows/value-type.ts';
import { driverOf } from '../../sources/compile.ts';
import { referenceOf } from '../../sources/references.ts';
import type { NamedEnum } from '../../sources/source.ts';
import { nodesIn, type SyntaxNode } from '../../sql/analyze/syntax-tree.ts';
import type { SqlEngine } from '../../sql/engine-types.ts';
import type { Param } from '../recipe.ts';

/** What the catalogs say about the values in a plan. */
export interface Declared {
  /** For each param, the members that every enum it is given for has. */
  readonly enums: ReadonlyMap<string, readonly Json[]>;
  /** All the enums that the plan's requests and responses have. */
  readonly named: readonly NamedEnum[];
  /** The params that the plan reads, in lower case. */
  readonly used: ReadonlySet<string>;
  /** The params that SQL compares with a text, as in `$status = 'any'`, in lower case. */
  readonly selfCompared: ReadonlySet<string>;
  /** What the plan wrote into a path in place of its `{id}`. */
  readonly pathValues: readonly string[];
}

export async function declaredIn(
  { steps, sql }: CheckedPlan,
  engine: SqlEngine,
  signal: AbortSignal,
): Promise<Declared> {
  const facts = [sql?.facts, ...steps.flatMap(({ forEach, until }) => [forEach?.facts, until])].filter(
    (each) => each !== undefined,
  );
  const named = (await Promise.all(steps.map(enumsOf))).flat();
  const enums = new Map<string, readonly Json[]>();
  const narrow = (param: string, members: readonly Json[]) =>
    enums.set(param, enums.get(param)?.filter((member) => members.includes(member)) ?? members);
  for (const { given, members } of named) {
    const param = referenceOf(given);
    if (param) narrow(param, members);
  }
  for (const { column, value } of facts.flatMap(({ filters }) => filters)) {
    const fields = named.filter(({ name, given }) => given === undefined && name.toLowerCase() === column.at(-1));
    if ('param' in value) for (const { members } of fields) narrow(value.param, members);
  }
  const inRequests = steps.flatMap(({ sources }) => sources.flatMap(({ needs, takes }) => [...needs, ...takes]));
  const used = new Set([...inRequests, ...facts.flatMap(({ params }) => params)].map((name) => name.toLowerCase()));
  const statements = [sql, ...steps.map(({ forEach }) => forEach)].flatMap((each) => each?.text ?? []);
  const trees = await Promise.all(statements.map(async (text) => (await engine.parse(text, signal)).tree));
  const selfCompared = new Set(nodesIn(trees).flatMap(paramComparedWithText));
  return { enums, named, used, selfCompared, pathValues: steps.flatMap(pathValues) };
}

/** Gives a param the enum that its API declares, unless the SQL gives it values of its own, as in `$status = 'any'`. */
export function withEnums(params: Readonly<Record<string, Param>>, { enums, selfCompared }: Declared) {
  const enriched = Object.entries(params).map(([key, param]): [string, Param] => {
    const members = enums.get(key) ?? enums.get(key.toLowerCase());
    const isOwn = selfCompared.has(key.toLowerCase());
    const fits = [param.default ?? []].flat().every((value) => members?.includes(value));
    return [key, members?.length && fits && !isOwn && !param.enum ? { ...param, enum: members } : param];
  });
  return Object.fromEntries(enriched);
}

function paramComparedWithText({ type, left, right, children }: SyntaxNode): string[] {
  const [subject, other] = children ?? [left, right];
  const isCompared = type?.startsWith('COMPARE_') && other?.literal?.kind === 'STRING';
  return isCompared && subject?.identifier ? [subject.identifier.toLowerCase()] : [];
}

async function enumsOf({ step, sources }: CheckedStep): Promise<NamedEnum[]> {
  const fields = sources.flatMap(({ table: { row } }) => (row ? fieldEnums('value', row, 6) : []));
  if (!sources[0]) return fields;
  const { catalog, operation } = sources[0];
  return [...fields, ...(await driverOf(catalog.kind)).argumentEnums(step, operation, catalog)];
}

function fieldEnums(name: string, type: ValueType, depth: number): NamedEnum[] {
  if (depth === 0) return [];
  if (type.kind === 'list') return fieldEnums(name, type.item, depth - 1);
  if (type.kind === 'object') return [...type.fields].flatMap(([field, inner]) => fieldEnums(field, inner, depth - 1));
  return 'enum' in type && type.enum ? [{ name, members: type.enum }] : [];
}

function pathValues({ step, operation }: CheckedStep): string[] {
  const template = operation.split('/').reverse();
  const written = step.path?.replace(/\/?(\?.*)?$/, '').split('/') ?? [];
  return written
    .reverse()
    .filter((segment, at) => template[at]?.includes('{') && !/[{$]/.test(segment))
    .map(unescapeUrl);
}
