import { expect, it, onTestFinished } from 'vitest';
import { startDemo } from '../../demo/start.ts';
import { parseConfig } from '../../src/config/load.ts';
import { createGateway } from '../../src/gateway.ts';
import { scratchDir } from '../support/mcp.ts';
import { scriptedModel } from '../support/scripted-model.ts';

it("gathers a GraphQL table's fields over its reads, but no alias, and shows them in the planner's search", async () => {
  const demo = await startDemo();
  const model = await scriptedModel([{ calls: [{ name: 'search', arguments: { text: 'members' } }] }, { text: 'No.' }]);
  const settings = {
    apis: { club: { graphql: demo.membersUrl } },
    model: { name: 'scripted', base_url: model.url },
  };
  const gateway = await createGateway(parseConfig({ ...settings, sql: { workers: 0 } }, await scratchDir(), {}));
  onTestFinished(async () => void (await Promise.all([gateway.close(), demo.close(), model.close()])));

  await gateway.execute({ sql: 'SELECT name, email FROM members' });
  await gateway.execute({ sql: 'SELECT address.city FROM members' });
  await gateway.execute({ query: '{ members { edges { node { home: address { city } } } } }' });
  await gateway.query({ question: 'Where do they live?' });
  const found = model.requests[1]?.last;
  expect(found).toMatch(/<data>\nclub\.members: .*address\.city: 'Lisbon'/);
  for (const text of ['home', '@', demo.data.members[0]?.name ?? '']) expect(found).not.toContain(text);
});
