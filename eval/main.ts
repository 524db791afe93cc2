import { appendFileSync } from 'node:fs';
import { Option, program } from 'commander';
import { startDemo } from '../demo/start.ts';
import { stringifyJson } from '../src/json.ts';
import { startGitea } from '../test/integration/support/gitea.ts';
import { demoQuestions } from './demo-questions.ts';
import { giteaQuestions } from './gitea-questions.ts';
import { report } from './report.ts';
import { type Outcome, runSuite, type Settings } from './suite.ts';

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
  .addOption(new Option('--apis <apis>', 'gitea needs micromamba').choices(['demo', 'gitea', 'all']).default('all'))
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
if (options.apis !== 'gitea') {
  const demo = await startDemo();
  const apis = { library: { openapi: `${demo.libraryUrl}/openapi.json` }, members: { graphql: demo.membersUrl } };
  outcomes.push(...(await runSuite('demo', apis, demoQuestions(demo.data), settings).finally(demo.close)));
}
if (options.apis !== 'demo') {
  const gitea = await startGitea();
  const apis = { gitea: { openapi: gitea.specUrl, auth: { bearer: gitea.token } } };
  outcomes.push(...(await runSuite('gitea', apis, giteaQuestions(gitea.truth), settings).finally(gitea.close)));
}
console.log(report(outcomes));
