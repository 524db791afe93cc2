import { expect, onTestFinished, test } from 'vitest';
import { isRight } from '../../eval/grade.ts';
import { HARD_SUITES, SUITES } from '../../eval/suites.ts';
import { parseConfig } from '../../src/config/load.ts';
import { createGateway } from '../../src/gateway.ts';
import { HARD_SQL } from '../eval/hard-reference-sql.ts';
import { scratchDir } from '../support/mcp.ts';

test.each(HARD_SUITES)(
  '%s: the warm-up reads whole tables, and each answerable question has a right plan',
  async (name) => {
    const suite = await SUITES[name]();
    onTestFinished(suite.close);
    const gateway = await createGateway(parseConfig({ apis: suite.apis, sql: { workers: 0 } }, await scratchDir(), {}));
    onTestFinished(() => gateway.close());
    for (const sql of suite.warmUp) {
      const { complete, row_count } = await gateway.execute({ sql });
      expect.soft(complete && row_count > 0, sql).toBe(true);
    }

    const questions = suite.questions.filter(({ rows }) => rows);
    expect(HARD_SQL[name]).toHaveLength(questions.length);
    let handle: string | undefined;
    for (const [at, question] of questions.entries()) {
      const sql = HARD_SQL[name][at] ?? '';
      const result = await gateway.execute(question.tier === 'follow-up' && handle ? { sql, handle } : { sql });
      handle = result.handle;
      expect.soft(isRight(question, result), `${question.text} ${JSON.stringify(result)}`).toBe(true);
    }
  },
);
