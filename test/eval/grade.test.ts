import { expect, it } from 'vitest';
import { seedData } from '../../demo/data.ts';
import { demoQuestions } from '../../eval/demo-questions.ts';
import { giteaQuestions } from '../../eval/gitea-questions.ts';
import { isRight } from '../../eval/grade.ts';
import { hardQuestions } from '../../eval/hard/questions.ts';
import { allTied, ask, column, orWritten, row, table, top, topWithTie } from '../../eval/question.ts';
import type { Json } from '../../src/json.ts';
import { giteaTruth } from '../integration/support/gitea-seed.ts';

const result = (...rows: Json[][]) => ({
  columns: (rows[0] ?? []).map(String),
  rows,
  row_count: rows.length,
  truncated: false,
  complete: true,
  warnings: [],
  answer: 'Words.',
});
const scores = Object.entries({ a: 2, b: 1 });
const tied = Object.entries({ a: 3, b: 2, c: 2, d: 1 });
const eitherCase = orWritten(column(['a', 'b']), (cell) => String(cell).toUpperCase());

it.each([
  ['extra columns, in any order', table(scores), result([1, 'x', 'b'], [2, 'y', 'a']), true],
  ['values paired wrongly', table(scores), result(['a', 1], ['b', 2]), false],
  ['a ranking reversed', top(2, scores), result(['b'], ['a']), false],
  ['an extra row', column(['a']), result(['a'], ['b']), false],
  ['a row twice', column(['a', 'b']), result(['a'], ['a']), false],
  ['a rounded average', row(10 / 3), result([3.33]), true],
  ['a cent too little', row(3.34), result([3.33]), false],
  ['null for zero', row(0), result([null]), false],
  ['a part of the data', row(1), { ...result([1]), complete: false }, false],
  ['every row of a tie for first', allTied(tied.slice(1)), result(['c'], ['b']), true],
  ['one row of a tie for first', allTied(tied.slice(1)), result(['b']), false],
  ['one row of a tie for last', topWithTie(2, tied), result(['a'], ['c']), true],
  ['every row of a tie for last', topWithTie(2, tied), result(['a'], ['b'], ['c']), true],
  ['a tie for last without the first', topWithTie(2, tied), result(['b'], ['c']), false],
  ['another way to write the cells', eitherCase, result(['A'], ['B']), true],
  ['words where there is no answer', {}, result(), true],
  ['rows where there is no answer', {}, result([1]), false],
])('grades %s', (_, truth, given, right) => {
  expect(isRight(ask('lookup', '', truth), given)).toBe(right);
});

const hard = Object.values(hardQuestions()).flat();

it('holds out 20 of the 60 hard questions, and none that a tuning question follows up', () => {
  expect(hard).toHaveLength(60);
  expect(hard.filter(({ heldOut }) => heldOut)).toHaveLength(20);
  expect(hard.filter(({ tier, heldOut }, at) => tier === 'follow-up' && !heldOut && hard[at - 1]?.heldOut)).toEqual([]);
});

it('has at least 120 questions, none with an empty answer', () => {
  const questions = [...demoQuestions(seedData()), ...giteaQuestions(giteaTruth()), ...hard];
  expect(questions.length).toBeGreaterThanOrEqual(120);
  expect(questions.filter(({ rows }) => rows?.length === 0 || rows?.flat().includes(0))).toEqual([]);
});
