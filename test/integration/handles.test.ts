import fs, { chmodSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { scratchDir } from '../support/mcp.ts';
import type { Handler } from '../support/mock-api.ts';
import { get, mountRest, numbered } from '../support/mount.ts';

const MB = 2 ** 20;
const PATHS = { '/items': get({ page: 'integer', kb: 'integer' }) };
const COUNT = { path: '/items', sql: 'SELECT count(id) FROM data' };
const FETCHED_AGAIN = [expect.stringContaining('fetched again')];
const maxId = (handle: string | undefined) => ({ handle, sql: 'SELECT max(id) FROM data' });

/** One page of `kb` rows, each of about a kilobyte. */
const sized: Handler = ({ query }) => {
  const total = Number(query.get('kb') ?? 301);
  return { data: numbered(total).map(({ id }) => ({ id, text: 'x'.repeat(1000) })), total };
};

/** A list of `pages` pages of 10 rows, each row with these fields. */
function paged(pages: number, fields: object, envelope: object = {}): Handler {
  const rest = JSON.stringify(fields).slice(1);
  const around = JSON.stringify({ total: pages * 10, ...envelope }).slice(1);
  return ({ query }, raw) => {
    const page = Number(query.get('page') ?? 1);
    const rows = numbered(page > pages ? 0 : 10).map(({ id }) => `{"id":${(page - 1) * 10 + id},${rest}`);
    raw.writeHead(200, { 'content-type': 'application/json' }).end(`{"data":[${rows}],${around}`);
  };
}

describe('memory', () => {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');

  function liveBytes(): number {
    // Buffers that one collection finds dead are freed in the background, which the next one waits for.
    collect();
    collect();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  }

  /** How much more memory is alive after `calls` counts than before them. */
  async function growth(handler: Handler, calls: number, limits: object, plan: object = COUNT) {
    const { run, requests } = await mountRest(PATHS, handler, { config: { limits } });
    const first = await run(plan);
    const before = liveBytes();
    let last = first;
    for (let call = 1; call < calls; call++) last = await run(plan);
    requests.length = 0;
    return { grown: liveBytes() - before, first, last, run };
  }

  test('stays level through counts over 100 pages of 50 KB, and every handle still answers', async () => {
    const { grown, first, last, run } = await growth(paged(100, { text: 'x'.repeat(5000) }), 10, {});
    expect(grown).toBeLessThan(15 * MB);
    expect(await run(maxId(last.handle))).toMatchObject({ rows: [[1000]], requests: 0, warnings: [] });
    expect((await run(maxId(first.handle))).rows).toEqual([[1000]]);
  });

  const wide = Object.fromEntries(numbered(500).map(({ id }) => [`field_${id}`, { n: id }]));
  test.each<[string, Handler, object?]>([
    ['rows', paged(4, { text: 'x'.repeat(6000) })],
    ['shapes', paged(2, wide)],
    ['envelopes', paged(1, { n: 1 }, { notice: 'é東'.repeat(100_000) })],
    ['the replies of a list that was read in part', paged(500, wide), { path: '/items' }],
    ['plans', paged(1, { n: 1 }), { ...COUNT, params: { unused: 'x'.repeat(200_000) } }],
  ])('counts %s against limits.handle_memory', async (_, handler, plan) => {
    const limits = { handle_memory: '3MB', result_rows: 5 };
    const { grown, last, run } = await growth(handler, 50, limits, plan);
    // The rest is code that was compiled meanwhile.
    expect(grown).toBeLessThan(6 * MB);
    expect((await run({ handle: last.handle })).requests).toBe(0);
  });

  test('the handle that was used longest ago goes first', async () => {
    const { run } = await mountRest(PATHS, sized, { config: { limits: { handle_memory: '200KB' } } });
    const count = async () => (await run({ ...COUNT, query_params: { kb: 60 } })).handle;
    const [used, unused] = [await count(), await count()];
    await run(maxId(used));
    await count();
    expect(await run(maxId(used))).toMatchObject({ rows: [[60]], warnings: [] });
    expect(await run(maxId(unused))).toMatchObject({ rows: [[60]], warnings: FETCHED_AGAIN });
  });

  test('tables that outgrow the whole budget through SQL on their handle push out no others', async () => {
    const limits = { handle_memory: '2MB', result_rows: 5 };
    const { run } = await mountRest(PATHS, paged(20, wide), { config: { limits } });
    const [small, growing] = [await run({ path: '/items' }), await run({ path: '/items' })];
    expect(await run(maxId(growing.handle))).toMatchObject({ rows: [[200]], warnings: [] });
    expect(await run(maxId(growing.handle))).toMatchObject({ rows: [[200]], warnings: FETCHED_AGAIN });
    expect((await run({ handle: small.handle })).requests).toBe(0);
  });

  test('handles keep only a few replaced catalogs alive', async () => {
    const { run, gateway, settings, dir } = await mountRest(PATHS, sized);
    const handles = [];
    for (let edit = 0; edit < 8; edit++) {
      handles.push((await run(COUNT)).handle);
      const shop = { ...settings.apis.shop, description: `Edit ${edit}` };
      await gateway.reload(parseConfig({ ...settings, apis: { shop } }, dir, {}));
      await expect.poll(async () => (await gateway.catalogs())[0]?.description).toBe(shop.description);
    }
    expect((await run(maxId(handles[6]))).warnings).toEqual([]);
    expect((await run(maxId(handles[0]))).warnings).toEqual(FETCHED_AGAIN);
  });
});

/** A gateway whose temporary folder is `temp`, and holds nothing else. */
async function withOwnTemp(workers = 0, memory = '1GB') {
  const temp = join(await scratchDir(), 'temp');
  mkdirSync(temp);
  vi.stubEnv('TMPDIR', temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  const mounted = await mountRest(PATHS, sized, { config: { sql: { workers, memory } } });
  const roots = () =>
    readdirSync(temp)
      .filter((name) => name.startsWith('sluice-spool'))
      .map((name) => join(temp, name));
  const contents = () =>
    roots().flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, String(name))));
  return { ...mounted, temp, roots, contents };
}

const bytesOf = (path: string) => {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size / stats.nlink : 0;
};

describe('a removed temporary folder', () => {
  test.each([0, 1])(
    'is made again, with %i workers, and a handle that lost its files fetches again',
    async (workers) => {
      const { run, roots } = await withOwnTemp(workers);
      const [inFiles, inMemory] = [await run(COUNT), await run({ ...COUNT, query_params: { kb: 2 } })];
      for (const root of roots()) rmSync(root, { recursive: true });
      expect((await run(COUNT)).rows).toEqual([[301]]);
      expect(await run(maxId(inFiles.handle))).toMatchObject({ rows: [[301]], warnings: FETCHED_AGAIN });
      expect(await run(maxId(inMemory.handle))).toMatchObject({ rows: [[2]], warnings: [] });
      expect(roots().map((root) => statSync(root).mode & 0o777)).toEqual([0o700]);
    },
  );

  test('is made again when TMPDIR itself is gone', async () => {
    const { run, temp } = await withOwnTemp();
    await run(COUNT);
    rmSync(temp, { recursive: true });
    expect((await run(COUNT)).rows).toEqual([[301]]);
  });

  test("makes a handle fetch again when only the handle's file is gone", async () => {
    const { run, contents } = await withOwnTemp();
    const { handle } = await run(COUNT);
    for (const file of contents().filter(bytesOf)) rmSync(file, { force: true });
    expect(await run(maxId(handle))).toMatchObject({ rows: [[301]], warnings: FETCHED_AGAIN });
    expect((await run(maxId(handle))).requests).toBe(0);
  });

  test('is made again for SQL that spills', async () => {
    const { rows, contents } = await withOwnTemp(1, '150MB');
    const sql = 'SELECT count(*), max(n) FROM (SELECT row_number() OVER (ORDER BY hash(range)) n FROM range(6000000))';
    await rows({ ...COUNT, sql });
    const spills = contents().filter((path) => path.endsWith('spill'));
    expect(spills).toHaveLength(1);
    for (const folder of spills) rmSync(folder, { recursive: true });
    expect(await rows({ ...COUNT, sql })).toEqual([[6_000_000, 6_000_000]]);
  });

  test.each(['link', 'open folder'])('is not replaced by a planted %s', async (kind) => {
    const { run, roots, gateway } = await withOwnTemp();
    const { handle } = await run(COUNT);
    const [root = ''] = roots();
    const names = readdirSync(root);
    rmSync(root, { recursive: true });
    const planted = kind === 'link' ? await scratchDir() : root;
    for (const name of names) mkdirSync(join(planted, name), { recursive: true, mode: 0o700 });
    for (const name of names) writeFileSync(join(planted, name, '0'), '{"id":999}\n');
    if (kind === 'link') symlinkSync(planted, root);
    else chmodSync(root, 0o777);
    const before = readdirSync(planted, { recursive: true });

    expect((await run(maxId(handle))).rows).toEqual([[301]]);
    expect((await run(COUNT)).rows).toEqual([[301]]);
    expect(readdirSync(planted, { recursive: true })).toEqual(before);
    await gateway.close();
    expect(readdirSync(planted, { recursive: true })).toEqual(before);
  });
});

describe('a full disk', () => {
  /** Makes writes fail as on a disk of this size: the last one is cut short, and the next gets ENOSPC. */
  async function withDisk(size: number) {
    const mounted = await withOwnTemp();
    const { writeSync } = fs;
    const limited = (file: number, bytes: Uint8Array, offset = 0, length = bytes.length, position?: number) => {
      const free = size - mounted.contents().reduce((sum, path) => sum + bytesOf(path), 0);
      if (free < 1) throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
      return writeSync(file, bytes, offset, Math.min(length, Math.floor(free)), position);
    };
    const spy = vi.spyOn(fs, 'writeSync').mockImplementation(limited as typeof writeSync);
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    return mounted;
  }

  test('evicts the oldest handles that have files, and the call goes on', async () => {
    const { run } = await withDisk(MB);
    const inMemory = await run({ ...COUNT, query_params: { kb: 2 } });
    const results = [];
    for (let call = 0; call < 8; call++) results.push(await run(COUNT));
    expect(results.map(({ rows }) => rows)).toEqual(Array(8).fill([[301]]));
    expect((await run(maxId(results[6]?.handle))).warnings).toEqual([]);
    expect((await run(maxId(inMemory.handle))).warnings).toEqual([]);
    expect(await run(maxId(results[0]?.handle))).toMatchObject({ rows: [[301]], warnings: FETCHED_AGAIN });
  });

  test('also makes room for the copy of the rows that SQL needs', async () => {
    const { run, rows } = await withDisk(MB);
    for (let call = 0; call < 2; call++) await run(COUNT);
    expect(await rows({ ...COUNT, max_rows: 299 })).toEqual([[299]]);
  });

  test.each([
    ['a response', { query_params: { kb: 2000 } }],
    ['SQL', { query_params: { kb: 700 }, max_rows: 699 }],
  ])('is named when nothing is left to evict for %s, and the next call works', async (_, plan) => {
    const { failure, rows } = await withDisk(MB);
    expect(await failure({ ...COUNT, ...plan })).toMatchObject({
      code: 'overloaded',
      retryable: true,
      message: expect.stringMatching(/disk .* is full/),
    });
    expect(await rows(COUNT)).toEqual([[301]]);
  });

  test('cannot be feigned by SQL', async () => {
    const { run, failure } = await withOwnTemp();
    const { handle } = await run(COUNT);
    const sql = "SELECT error('IO Error: No space left on device')";
    expect((await failure({ ...COUNT, sql })).code).toBe('sql_error');
    expect((await run(maxId(handle))).warnings).toEqual([]);
  });
});
