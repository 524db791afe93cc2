import { expect, it } from 'vitest';
import { report } from '../../eval/report.ts';
import type { Outcome } from '../../eval/run-suite.ts';
import type { Result } from '../../src/plan/result.ts';

function outcome(right: boolean, result: Partial<Result> = {}, model_calls = 1): Outcome {
  return {
    suite: 'shop',
    tier: 'lookup',
    text: '',
    right,
    usage: { model_calls, input_tokens: 100, output_tokens: 10 },
    result: { columns: ['n'], rows: [[1]], row_count: 1, truncated: false, complete: true, warnings: [], ...result },
  };
}

it('counts a wrong table as silent unless it is incomplete or has a warning that no right answer has', () => {
  const tables = report([
    outcome(true, { warnings: ['Read with state=all.'] }),
    outcome(true, {}, 8),
    outcome(false),
    outcome(false, { warnings: ['Read with state=all.'] }),
    outcome(false, { warnings: ['No row has that label.'] }),
    outcome(false, { complete: false }),
    outcome(false, { columns: [], rows: [] }),
    { ...outcome(false), heldOut: true },
  ]).split('\n\n');
  expect(tables.map((table) => [table.split(' | ')[0], table.split('\n').at(-1)])).toEqual([
    ['| tuning', '| all | 7 | 2 | 1 | 4 | 2 | 2.0 | 100 | 10 |'],
    ['| held out', '| all | 1 | 0 | 0 | 1 | 1 | 1.0 | 100 | 10 |'],
    ['| both', '| all | 8 | 2 | 1 | 5 | 3 | 1.9 | 100 | 10 |'],
  ]);
});
