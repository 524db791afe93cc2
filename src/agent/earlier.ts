import { stringifyJson } from '../json.ts';
import type { Task } from './types.ts';

type Earlier = NonNullable<Task['earlier']>;

/** What a follow-up question builds on. The rows are not shown, since the plan that gave them can be used again. */
export function describeEarlier({ questions, plan }: Earlier): string {
  const { steps, ...rest } = plan;
  return [
    ...questions.map((question) => `Asked before: ${question}`),
    `The last result came from this plan: ${stringifyJson(steps.length > 0 ? plan : rest)}`,
    `The question follows on from that. Write a whole plan for it${steps.length > 0 ? ", which may read those steps' tables without repeating them" : ''}. Nothing is fetched twice.`,
  ].join('\n');
}

/** The same for a model that writes only SQL. It is not shown steps. */
export function describeEarlierSql({ questions, plan }: Earlier): string {
  const values = Object.entries(plan.params ?? {}).map(([name, value]) => `$${name} is ${stringifyJson(value)}`);
  return [
    ...questions.map((question) => `Earlier question: ${question}`),
    ...(plan.sql && plan.steps.length === 0 ? [`Its query: ${plan.sql}`, ...values] : []),
    'Follow-up question:',
  ].join('\n');
}

/** The words by which operations are found. "And last month?" has its subject in the questions before it. */
export function subjectOf({ question, earlier }: Task): string {
  const paths = earlier?.plan.steps.flatMap(({ path }) => path ?? []) ?? [];
  return [question, ...(earlier?.questions ?? []), ...paths].join(' ');
}
