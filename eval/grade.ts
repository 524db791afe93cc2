import type { Json } from '../src/json.ts';
import type { Result } from '../src/plan/result.ts';
import type { Cell, Question } from './question.ts';

type Rows<T> = readonly (readonly T[])[];

/**
 * A result is right when some of its columns hold exactly the expected rows; other columns are ignored. A question
 * that has no answer must get words and no rows.
 */
export function isRight({ rows, alternatives = [], ordered = false }: Question, result: Result): boolean {
  if (!rows) return result.columns.length === 0 && Boolean(result.answer);
  if (!result.complete || result.truncated) return false;
  return [rows, ...alternatives].some((expected) => holds(result, expected, ordered));
}

function holds(result: Result, expected: Rows<Cell>, ordered: boolean): boolean {
  if (result.rows.length !== expected.length) return false;
  return choices(result.columns.length, expected[0]?.length ?? 0).some((columns) => {
    const actual = result.rows.map((row) => columns.map((index) => row[index] ?? null));
    return ordered ? expected.every((row, index) => sameRow(row, actual[index])) : sameRows(expected, actual);
  });
}

/** Every way to pick `count` different columns, in order. */
function choices(columns: number, count: number): number[][] {
  if (count === 0) return [[]];
  const all = Array.from({ length: columns }, (_, index) => index);
  return choices(columns, count - 1).flatMap((picked) =>
    all.filter((index) => !picked.includes(index)).map((index) => [...picked, index]),
  );
}

function sameRows(expected: Rows<Cell>, actual: Rows<Json>): boolean {
  const left = [...actual];
  return expected.every((row) => {
    const index = left.findIndex((each) => sameRow(row, each));
    return index >= 0 && left.splice(index, 1).length > 0;
  });
}

function sameRow(expected: readonly Cell[], actual: readonly Json[] = []): boolean {
  return expected.every((cell, index) => {
    const value = actual[index];
    if (typeof cell !== 'number' || typeof value === 'object' || typeof value === 'boolean') return cell === value;
    // An average may be rounded to two decimals.
    return Math.abs(cell - Number(value)) <= 0.005;
  });
}
