// How often the planner's first prompt names, and describes, every operation that a business question needs.
// Usage: npm run bench:prompt -- --github FILE --stripe FILE --jira FILE --slack FILE [--misses]
import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { openingPrompt } from '../src/agent/prompt.ts';
import { TOOLS } from '../src/agent/tools.ts';
import type { Task } from '../src/agent/types.ts';
import { parseConfig } from '../src/config/load.ts';
import type { Catalog } from '../src/introspect/catalog.ts';
import { entriesInMap, withoutMarks } from '../test/support/read-map.ts';
import { loadLocal, NOWHERE } from './local-spec.ts';
import { type BusinessQuestion, QUESTIONS } from './prompt-questions.ts';

const MAX_TOKENS = 6000;
const file = { type: 'string' } as const;
const { misses, ...specs } = parseArgs({
  options: { github: file, stripe: file, jira: file, slack: file, misses: { type: 'boolean' } },
}).values;
assert(Object.keys(specs).length > 0, 'Give one or more of --github, --stripe, --jira and --slack, each with a spec.');

const { model } = parseConfig({ apis: { api: { graphql: NOWHERE } }, model: { name: 'none' } }, process.cwd(), {});
const tools = TOOLS.map(({ name, description, parameters }) => ({ name, description, parameters }));

const outcomes: ReturnType<typeof measure>[] = [];
for (const [api, path] of Object.entries(specs)) {
  const catalog = await loadLocal({ openapi: resolve(path), base_url: NOWHERE }, []);
  outcomes.push(...QUESTIONS.filter((each) => each.api === api).map((each) => measure(each, catalog)));
}

const groups = {
  ...Object.fromEntries(Object.keys(specs).map((api) => [api, outcomes.filter((each) => each.api === api)])),
  'tuned on': outcomes.filter(({ isHeldOut }) => !isHeldOut),
  'held out': outcomes.filter(({ isHeldOut }) => isHeldOut),
  all: outcomes,
};
console.log('| questions | count | named | described | most tokens |\n|---|---|---|---|---|');
for (const [label, group] of Object.entries(groups)) {
  const counts = [group, group.filter(({ isNamed }) => isNamed), group.filter(({ isDescribed }) => isDescribed)];
  const most = Math.max(...group.map(({ tokens }) => tokens));
  console.log(`| ${[label, ...counts.map(({ length }) => length), most].join(' | ')} |`);
}
if (outcomes.some(({ tokens }) => tokens > MAX_TOKENS)) process.exitCode = 1;

function unused(): never {
  throw new Error('Writing a prompt runs nothing.');
}

/** Judges by the prompt's text alone, as that is all that a model has. */
function measure({ api, question, needs, isHeldOut }: BusinessQuestion, catalog: Catalog) {
  assert(model);
  for (const path of needs.flat()) {
    assert(
      catalog.operations.some(({ id }) => id === `GET ${path}`),
      `${api} has no GET ${path}`,
    );
  }
  const task: Task = {
    question,
    catalogs: [catalog],
    profileOf: () => undefined,
    timezone: 'UTC',
    summarize: false,
    writes: false,
    unavailable: [],
    recipes: [],
    run: unused,
    progress: unused,
    get engine() {
      return unused();
    },
    signal: new AbortController().signal,
  };
  const { system, user } = openingPrompt(task, model);
  const signatures = Array.from(`${system}\n${user}`.matchAll(/ = GET (\S+)/g), ([, path]) => path as string);
  const named = [...signatures, ...entriesInMap(system).map(withoutMarks)];
  const lacking = (paths: readonly string[]) => needs.filter((need) => !need.some((path) => paths.includes(path)));
  const missed = lacking(signatures);
  if (misses && !isHeldOut && missed.length > 0) {
    console.log(`${question}\n  missed: ${missed.map(([path]) => path).join(', ')}\n  shown: ${signatures.join(' ')}`);
  }
  const tokens = countTokens(system + user + JSON.stringify(tools));
  return { api, isHeldOut, tokens, isNamed: lacking(named).length === 0, isDescribed: missed.length === 0 };
}
