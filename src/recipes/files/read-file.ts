import { parse } from 'node:path';
import { type ConfigInput, check, invalid, type Path, type Problem } from '../../config/validate.ts';
import { readYamlSource } from '../../config/yaml.ts';
import { messageOf } from '../../errors.ts';
import { isList, isObject, type Json } from '../../json.ts';
import { type Plan, parsePlan } from '../../plan/schema.ts';
import { didYouMean } from '../../suggest.ts';
import { recipeName, withFlatParams } from '../names.ts';
import { paramLike, readValue, typeOf } from '../params.ts';
import type { Param, Recipe } from '../recipe.ts';
import { recipeFileSchema, type TypedParam } from './file-schema.ts';

export interface RecipeFile {
  readonly file: string;
  readonly recipe: Recipe;
  readonly questions: readonly string[];
  readonly source: ConfigInput;
}

/** A mistake is an `invalid_config` error with the file and line. */
export async function readRecipeFile(file: string): Promise<RecipeFile> {
  const written = await readYamlSource(file);
  const source = { ...written, data: withoutEmptyKeys(written.data) };
  const { version: _, name, description, questions, params, ...fields } = check(source, recipeFileSchema);
  const problems: Problem[] = [];
  const declared = Object.entries(params).map(([key, param]) =>
    toParam(param, (message, ...path) => problems.push({ path: ['params', key, ...path], message })),
  );
  for (const [at, question] of questions.entries()) {
    for (const [, key = ''] of question.matchAll(/\{([^{}]+)\}/g)) {
      const message = `there is no param "${key}".${didYouMean(key, Object.keys(params))}`;
      if (!Object.hasOwn(params, key)) problems.push({ path: ['questions', at], message });
    }
  }
  if (problems.length > 0) throw invalid(source, problems);

  const flat = withFlatParams({ ...planOf(fields, source), params: params as Plan['params'] });
  const { params: names = {}, ...plan } = flat.plan;
  const own = recipeName(name ?? parse(file).name, new Set());
  const recipe = {
    name: own,
    description: flat.rename(description ?? questions[0] ?? own.replaceAll('_', ' ')).trim(),
    params: Object.fromEntries(Object.keys(names).map((key, at) => [key, declared[at] as Param])),
    plan,
  };
  return { file, recipe, questions: questions.map(flat.rename), source };
}

/** Prefixes a failed plan check with the file and line of the step or the SQL that its message is about. */
export function locateFault({ recipe, source }: RecipeFile, code: string, message: string): string {
  const { steps } = recipe.plan;
  const blamed = steps.findIndex((step) =>
    message.toLowerCase().startsWith(`step "${step.name?.toLowerCase() ?? 'data'}"`),
  );
  const at = Math.max(blamed, 0);
  const step: Path = isObject(source.data) && source.data.steps ? ['steps', at] : [steps[0]?.query ? 'query' : 'path'];
  const isSql =
    blamed < 0 && recipe.plan.sql && (steps.length === 0 || code === 'sql_error' || /\bSQL\b/.test(message));
  return `${source.locate?.(isSql ? ['sql'] : step)}: recipe "${recipe.name}" is set aside. ${message}`;
}

function planOf(fields: object, source: ConfigInput): Plan {
  try {
    return parsePlan(fields);
  } catch (error) {
    const [, key] = /^"(\w+)"/.exec(messageOf(error)) ?? [];
    throw invalid(source, [{ path: key ? [key] : [], message: messageOf(error) }]);
  }
}

function toParam(written: Json | TypedParam, report: (message: string, ...path: string[]) => void): Param {
  if (typeof written !== 'object' || written === null || isList(written)) return paramLike(written);
  const { required, items, enum: members, default: fallback, ...rest } = written as TypedParam;
  const like = paramLike(fallback ?? null);
  const param: Param = {
    ...rest,
    type: rest.type ?? (items ? 'array' : (like.type ?? typeOf(members?.[0] ?? null))),
    items: (typeof items === 'object' ? items.type : items) ?? like.items,
  };
  const read = (as: Param, value: Json, key: string) => {
    const reading = readValue(as, value);
    if ('fault' in reading) report(reading.fault, key);
    return 'value' in reading ? reading.value : null;
  };
  const memberType = param.type === 'array' ? param.items : param.type;
  const typed = { ...param, enum: members?.map((member) => read({ type: memberType }, member, 'enum')) };
  if (required && fallback !== undefined) report('a required param cannot have a default', 'required');
  if (fallback != null) return { ...typed, default: read(typed, fallback, 'default') };
  return fallback === null || required === false ? { ...typed, default: null } : typed;
}

/** Drops keys with no value, such as the bare `params:` of a file that is still being written. */
function withoutEmptyKeys(data: unknown): unknown {
  if (!isObject(data)) return data;
  const present = Object.entries(data).filter(([, value]) => value !== null);
  return Object.fromEntries(
    present.map(([key, value]) => [key, key === 'steps' && isList(value) ? value.map(withoutEmptyKeys) : value]),
  );
}
