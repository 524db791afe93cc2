import { expect, onTestFinished, test } from 'vitest';
import { startDemo } from '../../demo/start.ts';
import { demoQuestions } from '../../eval/demo-questions.ts';
import { isRight } from '../../eval/grade.ts';
import { parseConfig } from '../../src/config/load.ts';
import { createGateway } from '../../src/gateway.ts';
import { scratchDir } from '../support/mcp.ts';
import { demoSql } from './reference-sql.ts';

test('each answerable demo question has a right plan that is only SQL', async () => {
  const demo = await startDemo();
  const apis = { library: { openapi: `${demo.libraryUrl}/openapi.json` }, members: { graphql: demo.membersUrl } };
  const gateway = await createGateway(parseConfig({ apis, sql: { workers: 0 } }, await scratchDir(), {}));
  onTestFinished(async () => void (await Promise.all([gateway.close(), demo.close()])));
  const questions = demoQuestions(demo.data).filter(({ rows }) => rows);
  const plans = demoSql(demo.data);
  expect(plans).toHaveLength(questions.length);
  // On one handle, each list is fetched once.
  const { handle } = await gateway.execute({ sql: 'SELECT count(*) FROM authors' });
  for (const [at, question] of questions.entries()) {
    const result = await gateway.execute({ handle: handle ?? '', sql: plans[at] ?? '' });
    expect(isRight(question, result), question.text).toBe(true);
  }
});
