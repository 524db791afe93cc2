import { existsSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { parseYamlSource, readUserFile, readYamlSource } from '../config/yaml.ts';
import { decodeText } from '../encoding.ts';
import { SluiceError } from '../errors.ts';
import type { Call, Gateway } from '../gateway/types.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../json.ts';
import { blameBrokenFile } from '../recipes/files/broken-file.ts';
import { printResult } from './output.ts';
import { type CallOptions, withGateway } from './with-gateway.ts';

interface RunOptions extends CallOptions {
  readonly param?: readonly string[];
  readonly write?: boolean;
  readonly dryRun?: boolean;
  readonly idempotencyKey?: string;
}

const IS_SQL = /^[\s(]*(--|\/\*|(select|with|from|describe|summarize|(un)?pivot)[\s(*])/i;

export async function run(source: string, options: RunOptions): Promise<void> {
  const { param = [], write, dryRun, idempotencyKey } = options;
  const plan: JsonObject = { ...(await readPlan(source)), ...(options.timezone && { timezone: options.timezone }) };
  const result = await withGateway(options, async (gateway, call) => {
    const input = param.length > 0 ? await withParams(plan, param, gateway, call) : plan;
    const explain = async (error: unknown) => {
      throw plan.recipe === undefined
        ? error
        : await blameBrokenFile(error, plan.recipe, await gateway.recipeProblems());
    };
    if (!write && !dryRun) return gateway.execute(input, call).catch(pointToWrite).catch(explain);
    const extras = { ...(dryRun && { dry_run: true }), ...(idempotencyKey ? { idempotency_key: idempotencyKey } : {}) };
    return gateway.mutate({ ...input, ...extras }, call).catch(explain);
  });
  printResult(result, options.format);
}

function pointToWrite(error: unknown): never {
  if (!(error instanceof SluiceError) || !/\bmutate\b/.test(error.message)) throw error;
  throw error.with({ message: `${error.message} At the command line, add --write or --dry-run.` });
}

async function readPlan(source: string): Promise<JsonObject> {
  const text = source === '-' ? await readStdin() : undefined;
  const inline = text ?? (/^\s*\{|:\s/.test(source) ? source : undefined);
  if (IS_SQL.test(text ?? source) && (text !== undefined || !existsSync(source))) return { sql: text ?? source };
  if (/\.sql$/i.test(source)) return { sql: await readUserFile(source) };
  const isName = /^\w+$/.test(source) && !existsSync(source);
  if (isName) return { recipe: source };
  const { data } = inline === undefined ? await readYamlSource(source) : parseYamlSource(inline, 'the plan');
  if (!isObject(data)) throw new SluiceError('invalid_plan', 'A plan is an object with `steps` and `sql`.');
  return data;
}

async function readStdin(): Promise<string> {
  return decodeText(await buffer(process.stdin), { name: 'The plan', code: 'invalid_plan' });
}

/** Adds the `-p` values to a plan. One for a text param stays text, so that `-p zip=10115` is not a number. */
async function withParams(plan: JsonObject, pairs: readonly string[], gateway: Gateway, call: Call) {
  const given = isObject(plan.params) ? plan.params : {};
  const recipe = plan.recipe ? (await gateway.recipes(call)).find(({ name }) => name === plan.recipe) : undefined;
  const declared = recipe?.input_schema.properties as Record<string, { type?: Json } | undefined> | undefined;
  const params = pairs.map((pair) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new SluiceError('invalid_plan', `--param takes name=value, not "${pair}".`);
    const isText = declared?.[name]?.type === 'string' || typeof given[name] === 'string';
    return [name, isText ? value : typed(value)];
  });
  return { ...plan, params: { ...given, ...Object.fromEntries(params) } };
}

function typed(value: string): Json {
  try {
    const parsed = parseJson(value);
    return typeof parsed === 'number' && !/^-?[\d.]+$/.test(value) ? value : parsed;
  } catch {
    return value;
  }
}
