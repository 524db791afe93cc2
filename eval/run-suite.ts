import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import type { Env } from '../src/config/env.ts';
import { parseConfig } from '../src/config/load.ts';
import { SluiceError } from '../src/errors.ts';
import type { Gateway } from '../src/gateway/types.ts';
import { createGateway } from '../src/gateway.ts';
import type { Result, Usage } from '../src/plan/result.ts';
import { isRight } from './grade.ts';
import type { Question } from './question.ts';
import type { Suite } from './suites.ts';

export interface Outcome extends Question {
  readonly suite: string;
  readonly right: boolean;
  readonly usage?: Usage;
  readonly result?: Result;
  readonly error?: string;
}

export interface Settings {
  /** The `model` section of apis.yaml. */
  readonly model: object;
  readonly env: Env;
  readonly deadline: string;
  readonly concurrency: number;
  readonly warmUp: boolean;
  wanted(question: Question): boolean;
  onOutcome(outcome: Outcome): void;
}

/** Asks each wanted question through a gateway that has no recipes and learns none. */
export async function runSuite(name: string, suite: Suite, settings: Settings): Promise<Outcome[]> {
  const { model, env, deadline, concurrency, wanted, onOutcome } = settings;
  const dir = await mkdtemp(join(tmpdir(), 'sluice-eval-'));
  // A slow model must not outlast the handle that a follow-up needs.
  const limits = { deadline, handle_ttl: '12h' };
  const gateway = await createGateway(
    parseConfig({ apis: suite.apis, model, learning: { enabled: false }, limits }, dir, env),
  );

  /** A question that is not wanted is still asked, but not scored, if a wanted one follows it up. */
  async function askInTurn(conversation: readonly Question[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    let handle: string | undefined;
    for (const question of conversation.slice(0, conversation.findLastIndex(wanted) + 1)) {
      const outcome = { ...question, suite: name, ...(await attempt(gateway, question, handle)) };
      handle = outcome.result?.handle;
      if (!wanted(question)) continue;
      onOutcome(outcome);
      outcomes.push(outcome);
    }
    return outcomes;
  }

  try {
    if (settings.warmUp) for (const sql of suite.warmUp) await gateway.execute({ sql });
    return (await pMap(conversations(suite.questions), askInTurn, { concurrency })).flat();
  } finally {
    await gateway.close();
    await rm(dir, { recursive: true, force: true });
  }
}

/** Each question with the follow-ups that come after it. */
function conversations(questions: readonly Question[]): Question[][] {
  const all: Question[][] = [];
  for (const question of questions) {
    if (question.tier === 'follow-up') all.at(-1)?.push(question);
    else all.push([question]);
  }
  return all;
}

async function attempt(
  gateway: Gateway,
  question: Question,
  handle?: string,
): Promise<Pick<Outcome, 'right' | 'usage' | 'result' | 'error'>> {
  if (question.tier === 'follow-up' && !handle) return { right: false, error: 'The question before gave no handle.' };
  try {
    const result = await gateway.query({ question: question.text, handle });
    return { right: isRight(question, result), usage: result.usage, result };
  } catch (thrown) {
    const error = SluiceError.from(thrown);
    const usage = error.details.usage as Usage | undefined;
    // A wrong key or URL is not a wrong answer.
    if (error.code === 'model_error' && !usage?.model_calls) throw error;
    return { right: false, usage, error: error.message };
  }
}
