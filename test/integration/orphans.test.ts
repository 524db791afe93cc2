import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';

/** Starts an endless query, prints its worker's process id, and runs `ending` once `moment` has come. */
const gatewayScript = (moment: string, ending: string) => `
  import { subscribe } from 'node:diagnostics_channel';
  import { once } from 'node:events';
  import { writeSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { SpoolRoot } from './src/rows/spool.ts';
  import { createEngine } from './src/sql/engine.ts';

  const children = [];
  subscribe('child_process', (event) => children.push(event.process));
  const engine = createEngine({ workers: 1, memory: 1e9, timeout: 1e5 }, new SpoolRoot(1e9));
  const query = { sql: 'SELECT sum(hash(range)) FROM range(1000000000000)', params: {}, tables: [] };
  const { signal } = new AbortController();
  void engine.run(query, { rows: 1, chars: 100 }, signal);
  while (!children.some((child) => child.channel)) await sleep(1);
  const worker = children.find((child) => child.channel);
  writeSync(1, worker.pid + '\\n');
  ${moment};
  ${ending};`;

const KILLED = "process.kill(process.pid, 'SIGKILL')";

it.each([
  ['is killed as its worker starts', '', KILLED],
  ['is killed as its worker loads DuckDB', 'await sleep(60)', KILLED],
  ['is killed during a query', "await once(worker, 'message'); await sleep(300)", KILLED],
  ['exits while its worker hangs at the start', "worker.kill('SIGSTOP')", 'process.exit()'],
  ['crashes while its worker hangs', "await once(worker, 'message'); worker.kill('SIGSTOP')", 'throw new Error()'],
])('leaves no worker when the gateway %s', async (_, moment, ending) => {
  const args = ['--import', 'tsx', '--input-type=module', '-e', gatewayScript(moment, ending)];
  const gateway = spawn(process.execPath, args);
  const [[line]] = await Promise.all([once(createInterface(gateway.stdout), 'line'), once(gateway, 'exit')]);
  const pid = Number(line);
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, 'SIGKILL')));
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
});

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
