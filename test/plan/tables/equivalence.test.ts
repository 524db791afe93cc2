import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { quoteText } from '../../../src/rows/sql-text.ts';
import { mountRest } from '../../support/mount.ts';
import { randomSelect } from './random-selects.ts';
import { CUSTOMERS, NOTES, ORDERS, PATHS, shop } from './shop.ts';

/** For a longer run: `SELECTS=5000 npm test -- equivalence`. */
const RUNS = Number(process.env.SELECTS ?? 60);

class Selects extends fc.Arbitrary<string> {
  generate = (random: fc.Random) => new fc.Value(randomSelect(random), undefined);
  canShrinkWithoutContext = (_value: unknown): _value is string => false;
  shrink = () => fc.Stream.nil<fc.Value<string>>();
}

const spelled = (select: string, side: '$1' | '$2') => select.replace(/«(.*?)¦(.*?)»/g, side);
const inAnyOrder = (rows: readonly (readonly unknown[])[]) => rows.map((row) => row.map(String).join()).sort();

test('a random SELECT gives the same rows through the API as over all the data', { timeout: 1000 * RUNS }, async () => {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  onTestFinished(() => instance.closeSync());
  const whole = await instance.connect();
  for (const [name, rows] of Object.entries({ customers: CUSTOMERS, orders: ORDERS, notes: NOTES })) {
    const json = `${quoteText(JSON.stringify(rows))}::JSON`;
    await whole.run(
      `CREATE TABLE ${name} AS SELECT unnest(from_json(${json}, json_structure(${json})), max_depth := 2)`,
    );
  }
  const { run } = await mountRest(PATHS, shop, { config: { limits: { result_rows: 10_000, result_chars: 1e6 } } });

  const property = fc.asyncProperty(new Selects(), async (select) => {
    const plain = spelled(select, '$2').replaceAll('$n', '4').replaceAll('$ids', '(2, 5)');
    // DuckDB refuses some joins with correlated tables, and then there is nothing to agree with.
    const truth = await whole.runAndReadAll(plain).catch(() => undefined);
    fc.pre(truth !== undefined);
    const result = await run({ sql: spelled(select, '$1'), params: { n: 4, ids: [2, 5] } });
    expect(result).toMatchObject({ complete: true, truncated: false });
    expect(inAnyOrder(result.rows)).toEqual(inAnyOrder(truth.getRows()));
  });
  await fc.assert(property, { seed: 16, numRuns: RUNS, maxSkipsPerRun: 1 });
});
