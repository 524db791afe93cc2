import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { giteaQuestions } from '../../eval/gitea-questions.ts';
import { isRight } from '../../eval/grade.ts';
import type { Result } from '../../src/plan/result.ts';
import { GITEA_SQL } from '../eval/reference-sql.ts';
import { connect, startSluice } from '../support/mcp.ts';
import { answer, scriptedModel } from '../support/scripted-model.ts';
import { startGitea } from './support/gitea.ts';

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.close());

const params = { owner: 'alice', repo: 'widgets' };
const ISSUES = { name: 'issues', path: '/repos/{owner}/{repo}/issues', query_params: { state: 'all' } };
const BY_LABEL = {
  params,
  steps: [ISSUES],
  sql: 'SELECT l.name, count(*) FROM (SELECT unnest(labels) AS l FROM issues) GROUP BY 1 ORDER BY 1',
};
const widgets = () => gitea.truth.repos[0]?.issues ?? [];

async function mounted(entry: object = {}, config: object = {}) {
  const { url } = await startSluice({
    sql: {},
    apis: { gitea: { openapi: gitea.specUrl, auth: { bearer: gitea.token }, ...entry } },
    ...config,
  });
  return connect(`${url}/mcp/gitea`);
}

test('each question of the eval has a right plan that is only SQL', async () => {
  const client = await mounted();
  const questions = giteaQuestions(gitea.truth);
  expect(GITEA_SQL).toHaveLength(questions.length);
  for (const [at, question] of questions.entries()) {
    const result = await client.call('gitea_execute', { sql: GITEA_SQL[at] });
    expect(isRight(question, result as unknown as Result), `${question.text} ${JSON.stringify(result)}`).toBe(true);
  }
  const lookup = "SELECT title FROM repos_issues WHERE owner = 'alice' AND repo = 'widgets' AND index = $n";
  expect(await client.call('gitea_execute', { sql: lookup, params: { n: 9999 } })).toMatchObject({
    rows: [],
    requests: 1,
  });
});

test('issue counts by label, through query and execute', async () => {
  const model = await scriptedModel([answer(BY_LABEL)]);
  onTestFinished(() => model.close());
  const client = await mounted({}, { model: { name: 'scripted', base_url: model.url, api: 'chat' } });
  const labels = widgets().flatMap((issue) => issue.labels);
  const rows = [...new Set(labels)].sort().map((name) => [name, labels.filter((each) => each === name).length]);
  expect(widgets().length).toBeGreaterThan(200);
  expect(await client.call('gitea_execute', BY_LABEL)).toMatchObject({ rows, complete: true });
  expect(
    await client.call('gitea_query', { question: 'How many issues has each label in alice/widgets?' }),
  ).toMatchObject({ rows, usage: { model_calls: 1 } });
});

test('totals of labels, comments and repositories', async () => {
  const client = await mounted();
  const count = async (step: object) =>
    (await client.call('gitea_execute', { params, ...step, sql: 'SELECT count(*) FROM data' })).rows?.[0]?.[0];
  const comments = widgets().flatMap((issue) => issue.comments).length;
  expect(await count({ path: '/repos/{owner}/{repo}/labels' })).toBe(gitea.truth.repos[0]?.labels.length);
  expect(await count({ path: '/repos/{owner}/{repo}/issues/comments' })).toBe(comments);
  expect(await count({ path: '/repos/{owner}/{repo}/issues/7/comments' })).toBe(55);
  expect(await count({ path: '/repos/search' })).toBe(gitea.truth.repos.length);
  const each = {
    path: '/repos/{owner}/{repo}/issues/{index}/comments',
    for_each: 'SELECT number AS index FROM issues WHERE comments > 0',
  };
  expect(await count({ steps: [ISSUES, each] })).toBe(comments);
});

test('a list that shows only open issues by default says so', async () => {
  const result = await (await mounted()).call('gitea_execute', {
    params,
    path: ISSUES.path,
    sql: 'SELECT count(*) FROM data',
  });
  expect(result.rows).toEqual([[widgets().filter(({ state }) => state === 'open').length]]);
  expect(result.warnings.join()).toContain('state=all');
});

test('a label that Gitea does not know, and so ignores, is a warning', async () => {
  const client = await mounted();
  const count = (labels: string) =>
    client.call('gitea_execute', {
      params,
      path: ISSUES.path,
      query_params: { state: 'all', type: 'issues', labels },
      sql: 'SELECT count(*) FROM data',
    });
  const bugs = widgets().filter(({ labels }) => labels.includes('bug'));
  expect(await count('bug')).toMatchObject({ rows: [[bugs.length]], warnings: [] });
  expect(await count('bugs')).toMatchObject({
    rows: [[widgets().length]],
    warnings: [expect.stringMatching(/ignored the filter labels=bugs.*"bug"/)],
  });
});

test('a write sent twice with one key makes one issue, and a delete is blocked', async () => {
  const client = await mounted({ allow: { writes: ['POST /repos/*/*/issues'] } });
  const path = '/repos/alice/handbook/issues';
  const write = { method: 'POST', path, body: { title: 'Only once' }, idempotency_key: 'first' };
  expect(await client.call('gitea_mutate', write)).toMatchObject({ writes: [{ outcome: 'done', status: 201 }] });
  expect((await client.call('gitea_mutate', write)).isError).toBe(false);
  expect((await client.call('gitea_mutate', { method: 'DELETE', path: `${path}/1` })).error?.code).toBe('blocked');
  expect((await client.call('gitea_execute', { path, sql: 'SELECT title FROM data' })).rows).toEqual([['Only once']]);
});
