import type { Usage } from '../src/plan/result.ts';
import { TIERS } from './question.ts';
import type { Outcome } from './run-suite.ts';

const HEADINGS = [
  'asked',
  'right',
  'right in one call',
  'wrong tables',
  'with no warning',
  'model calls',
  'tokens in',
  'tokens out',
];

/** A Markdown table for the tuning questions, one for those held out and one for both. Calls and tokens are means. */
export function report(outcomes: readonly Outcome[]): string {
  // A warning that also comes with a right answer, such as "asked for state=all", does not tell anyone that a table is wrong.
  const routine = new Set(outcomes.flatMap(({ right, result }) => (right && result?.warnings) || []));
  const sets = Object.entries({
    tuning: outcomes.filter(({ heldOut }) => !heldOut),
    'held out': outcomes.filter(({ heldOut }) => heldOut),
  }).filter(([, set]) => set.length > 0);
  const tables = sets.map(([name, set]) => table(name, groupsOf(set), routine));
  if (sets.length > 1) tables.push(table('both', [['all', outcomes]], routine));
  return tables.join('\n\n');
}

type Group = readonly [name: string, outcomes: readonly Outcome[]];

function groupsOf(outcomes: readonly Outcome[]): Group[] {
  const suites = [...new Set(outcomes.map(({ suite }) => suite))];
  const groups: Group[] = [
    ...TIERS.map((name): Group => [name, outcomes.filter(({ tier }) => tier === name)]),
    ...suites.map((name): Group => [`on ${name}`, outcomes.filter(({ suite }) => suite === name)]),
    ['all', outcomes],
  ];
  return groups.filter(([, group]) => group.length > 0);
}

function table(title: string, groups: readonly Group[], routine: ReadonlySet<string>): string {
  const rows = groups.map(([name, group]) => {
    const right = group.filter((outcome) => outcome.right);
    // Any other failure is an error, or words with no table.
    const wrongTables = group.flatMap(({ right, result }) => (!right && result?.columns.length ? [result] : []));
    return [
      name,
      group.length,
      right.length,
      right.filter(({ usage }) => usage?.model_calls === 1).length,
      wrongTables.length,
      wrongTables.filter(({ complete, warnings }) => complete && warnings.every((each) => routine.has(each))).length,
      mean(group, 'model_calls').toFixed(1),
      mean(group, 'input_tokens').toFixed(0),
      mean(group, 'output_tokens').toFixed(0),
    ];
  });
  const headings = [title, ...HEADINGS];
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function mean(group: readonly Outcome[], field: keyof Usage): number {
  return group.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0) / group.length;
}
