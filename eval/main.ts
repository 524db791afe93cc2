import { appendFileSync } from 'node:fs';
import { Option, program } from 'commander';
import { stringifyJson } from '../src/json.ts';
import { report } from './report.ts';
import { type Outcome, runSuite, type Settings } from './run-suite.ts';
import { HARD_SUITES, SUITES, type SuiteName } from './suites.ts';

const GROUPS: Record<string, readonly string[]> = { hard: HARD_SUITES, all: Object.keys(SUITES) };

const options = program
  .name('npm run eval --')
  .description('Asks a model questions whose answers are known, and reports accuracy, model calls and tokens.')
  .option('--base-url <url>', 'an OpenAI-compatible server (default: OPENAI_BASE_URL)')
  .option('--model <name>', 'the model (default: OPENAI_MODEL); its key is read from OPENAI_API_KEY')
  .option('--api <api>', 'chat or responses')
  .option('--output <output>', 'tools, json or sql')
  .option('--reasoning-effort <effort>')
  .option('--max-turns <count>')
  .option('--context-tokens <count>')
  .option('--deadline <duration>', 'for each question', '10m')
  .option('--concurrency <count>', 'questions asked at once', Number, 1)
  .addOption(new Option('--set <set>').choices(['tuning', 'held-out', 'all']).default('all'))
  .addOption(
    new Option('--apis <apis>', 'Gitea and Django need micromamba')
      .choices([...Object.keys(SUITES), ...Object.keys(GROUPS)])
      .default('all'),
  )
  .option('--no-warm-up', 'do not read each table once before the questions')
  .option('--match <text>', 'only questions whose tier or text has this')
  .option('--log <file>', 'append each outcome, with its plan and rows, as a line of JSON')
  .parse()
  .opts();

const settings: Settings = {
  model: {
    name: options.model,
    api: options.api,
    output: options.output,
    reasoning_effort: options.reasoningEffort,
    max_turns: options.maxTurns,
    context_tokens: options.contextTokens,
  },
  env: { ...process.env, OPENAI_BASE_URL: options.baseUrl ?? process.env.OPENAI_BASE_URL },
  deadline: options.deadline,
  concurrency: options.concurrency,
  warmUp: options.warmUp,
  wanted: ({ tier, text, heldOut }) =>
    options.set !== (heldOut ? 'tuning' : 'held-out') && `${tier} ${text}`.includes(options.match ?? ''),
  onOutcome(outcome) {
    if (options.log) appendFileSync(options.log, `${stringifyJson(outcome)}\n`);
    // Seeing which held-out questions fail would be tuning on them.
    console.error(outcome.heldOut ? '      (held out)' : `${outcome.right ? 'right' : 'WRONG'} ${outcome.text}`);
  },
};
if (!settings.env.OPENAI_BASE_URL && !settings.env.OPENAI_API_KEY) {
  program.error('Name a model server with --base-url, or set OPENAI_API_KEY.');
}

const outcomes: Outcome[] = [];
for (const name of GROUPS[options.apis] ?? [options.apis]) {
  const suite = await SUITES[name as SuiteName]();
  outcomes.push(...(await runSuite(name, suite, settings).finally(suite.close)));
}
console.log(report(outcomes));
