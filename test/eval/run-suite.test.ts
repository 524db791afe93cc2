import { expect, onTestFinished, test } from 'vitest';
import { ask, row } from '../../eval/question.ts';
import { runSuite } from '../../eval/run-suite.ts';
import { SUITES } from '../../eval/suites.ts';
import { answer, scriptedModel } from '../support/scripted-model.ts';

test('a follow-up is asked on the handle of its parent, which is scored only if it is wanted', async () => {
  const ledger = await SUITES.ledger();
  onTestFinished(ledger.close);
  const count = answer({ sql: 'SELECT count(*) FROM customers' });
  const model = await scriptedModel([count, count, { text: 'The API does not say.' }]);
  onTestFinished(() => model.close());
  const questions = [
    ask('aggregate', 'how many customers', row(40)),
    ask('follow-up', 'are you sure', row(40)),
    ask('unanswerable', 'who is happy'),
    ask('follow-up', 'how many is that', row(1)),
    ask('lookup', 'never asked', row(1)),
  ];

  const outcomes = await runSuite(
    'ledger',
    { ...ledger, questions },
    {
      model: { name: 'scripted', base_url: model.url, api: 'chat' },
      env: {},
      deadline: '1m',
      concurrency: 1,
      warmUp: false,
      wanted: ({ tier }) => tier === 'follow-up',
      onOutcome() {},
    },
  );

  expect(outcomes).toMatchObject([
    { text: 'are you sure', right: true, result: { requests: 0 } },
    { text: 'how many is that', right: false, error: 'The question before gave no handle.' },
  ]);
  expect(model.requests).toHaveLength(3);
});
