import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type GiteaPost, giteaPost } from './gitea-post.ts';
import { type GiteaTruth, giteaTruth, seedGitea } from './gitea-seed.ts';
import { freePort, program } from './programs.ts';

const NOBODY = 65_534;
const START_TIMEOUT = 120_000;

export interface Gitea<Truth = GiteaTruth> {
  readonly url: string;
  readonly specUrl: string;
  /** The owner's token, with every scope. */
  readonly token: string;
  readonly truth: Truth;
  close(): Promise<void>;
}

/** Starts a Gitea that has one user's repositories. */
export function startGitea(): Promise<Gitea> {
  return startGiteaWith(giteaTruth(), seedGitea);
}

/** Starts a real Gitea on loopback, in a temporary folder, and has `seed` fill it with `truth`. */
export async function startGiteaWith<Truth extends { readonly owner: string }>(
  truth: Truth,
  seed: (post: GiteaPost, truth: Truth) => Promise<void>,
): Promise<Gitea<Truth>> {
  const binary = await program('gitea=1.25.5', 'gitea');
  const home = await mkdtemp(join(tmpdir(), 'sluice-gitea-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const ini = join(home, 'app.ini');
  await writeFile(ini, settings(home, port));

  // Gitea refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (account) await Promise.all([home, ini].map((path) => chown(path, NOBODY, NOBODY)));
  const PATH = [dirname(binary), process.env.PATH].join(delimiter);
  const options = { ...account, cwd: home, env: { PATH, HOME: home, GITEA_WORK_DIR: home } };
  const gitea = async (command: string) =>
    (await promisify(execFile)(binary, ['--config', ini, ...command.split(' ')], options)).stdout.trim();

  const { owner } = truth;
  await gitea('migrate');
  await gitea(`admin user create --admin --username ${owner} --email ${owner}@example.org --random-password`);
  const token = await gitea(`admin user generate-access-token --username ${owner} --scopes all --raw`);

  const server = spawn(binary, ['--config', ini, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  const close = async () => {
    process.off('exit', kill);
    kill();
    await exited;
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    const deadline = Date.now() + START_TIMEOUT;
    while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error('Gitea did not start.');
      await sleep(200);
    }
    await seed(giteaPost(url, token), truth);
  } catch (error) {
    await close();
    throw error;
  }
  return { url, specUrl: `${url}/swagger.v1.json`, token, truth, close };
}

function settings(home: string, port: number): string {
  return `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${join(home, 'gitea.db')}
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;
}
