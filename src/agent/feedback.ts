import type { SluiceError } from '../errors.ts';
import { stringifyJson } from '../json.ts';
import type { Result } from '../plan/result.ts';
import { asData } from './prompt.ts';

/** Columns first, then rows; rows that are not all there are always labelled so. */
export function showResult({ columns, rows, row_count, truncated, complete, warnings, writes }: Result): string {
  const extent =
    truncated || rows.length < row_count
      ? `A cut-off sample of ${rows.length} rows, not the whole result. Do not count or total from it.`
      : `All ${row_count} rows.`;
  const lines = [
    `columns: ${stringifyJson(columns)}`,
    `row_count: ${row_count}`,
    ...rows.map((row) => stringifyJson(row)),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...(writes ?? []).map(({ method, url, body = '' }) => `would send: ${method} ${url} ${body}`),
  ];
  return `${extent}${complete ? '' : ' Only a part of the data was read.'}\n${asData(lines.join('\n'))}`;
}

export function showDoubts(doubts: readonly string[]): string {
  return `The plan ran, but its result may be wrong:\n${asData(doubts.join('\n'))}\nAnswer with a corrected plan, or with the same one if it is right.`;
}

export function showError(error: SluiceError, isRepeat: boolean): string {
  const advice = isRepeat
    ? 'You sent this before. Change it, or say why it cannot be done.'
    : 'Correct it and send it again.';
  return `Failed (${error.code}):\n${asData(error.message)}\n${advice}`;
}

export function showTurn(turn: number, limit: number): string {
  return `(Turn ${turn} of ${limit}${turn === limit ? ', the last: call answer or reply in plain text' : ''}.)`;
}

export function askForSummary(result: Result): string {
  return `${showResult(result)}\nThe asker has these rows. Now answer the question in a few plain sentences, from them alone.`;
}
