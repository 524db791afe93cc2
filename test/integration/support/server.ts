import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Daemon, daemon } from './daemon.ts';
import { freePort, pythonWith } from './programs.ts';

const APPS = fileURLToPath(new URL('apps/', import.meta.url));

export interface Server {
  readonly url: string;
  close(): Promise<void>;
}

/** Starts one of the Python apps, which is given its port and the path for a database. `seed` is beside that, in seed.json. */
export async function startApp(script: string, seed?: object): Promise<Server> {
  const { python, env } = await pythonWith(join(APPS, 'requirements.txt'));
  return startServer(async (port, dir) => {
    if (seed) await writeFile(join(dir, 'seed.json'), JSON.stringify(seed));
    return daemon(python, [join(APPS, script), `${port}`, join(dir, 'shop.db')], port, env);
  });
}

/** Gives `launch` a free port, and a folder that lasts until the server is closed. */
export async function startServer(launch: (port: number, dir: string) => Promise<Daemon>): Promise<Server> {
  const dir = await mkdtemp(join(tmpdir(), 'sluice-server-'));
  const port = await freePort();
  const running = await launch(port, dir);
  return {
    url: `http://127.0.0.1:${port}`,
    async close() {
      await running.stop('SIGKILL');
      await rm(dir, { recursive: true, force: true });
    },
  };
}
