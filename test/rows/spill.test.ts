import { expect, onTestFinished, test } from 'vitest';
import { rowSetOf } from '../../src/rows/row-set-of.ts';
import { SpoolRoot } from '../../src/rows/spool.ts';

test('pages that a spool moves to one file take no memory, and each still has just its own rows', async () => {
  const root = new SpoolRoot(1 << 30);
  onTestFinished(() => root.close());
  const spool = root.open();
  const pages = Array.from({ length: 8 }, (_, page) =>
    Array.from({ length: 50 }, (_, at) => ({ id: page * 50 + at, text: 'é'.repeat(400) })),
  );
  const sets = await Promise.all(pages.map((rows) => rowSetOf(rows, spool)));
  expect(sets[0]?.memory).toBeGreaterThan(40_000);
  spool.spill();
  expect(Math.max(...sets.map(({ memory }) => memory))).toBeLessThan(4000);
  expect(await Promise.all(sets.map((set) => set.values()))).toEqual(pages);
  expect(sets.map((set) => set.last())).toEqual(pages.map((rows) => rows.at(-1)));
});
