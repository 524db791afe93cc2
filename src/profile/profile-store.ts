import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ApiConfig } from '../config/types.ts';
import { digest } from '../digest.ts';
import { memoize } from '../memoize.ts';
import type { Store } from '../state/store.ts';
import { tableProfile } from './profile.ts';

/** After this a table's profile starts afresh, so that a value which has left the data does not stay for ever. */
const LIFETIME = 30 * 24 * 3_600_000;
const RECORD_CHARS = 256 << 10;
const MEMORY_CHARS = 4 << 20;
const VERSION = 1;

const storedTable = tableProfile.extend({
  operation: z.string(),
  created: z.number(),
  /** The reads that were profiled since a time, by which later ones are judged to bring nothing new. */
  recent: z.object({
    since: z.number(),
    requests: z.array(z.string()),
    rows: z.number(),
    selected: z.array(z.string()),
  }),
});
/** All the profiles of one API under one identity, the latest first. */
const record = z.object({ version: z.literal(VERSION), settings: z.string(), tables: z.array(storedTable) });

export type StoredTable = z.infer<typeof storedTable>;
type ProfileRecord = z.infer<typeof record>;

/** Whose profiles they are. */
export interface Owner {
  readonly api: ApiConfig;
  /** Who the requests are from, as the API sees them. */
  readonly identity: string;
  /** False for an API that a client's headers name. No operator chose to keep its data, so it stays in memory. */
  readonly isConfigured: boolean;
}

/** It covers the credentials, so that rows read with one are never shown under another. */
export const settingsOf = memoize((api: ApiConfig) => digest(api));

/** Keeps profiles in the state, and a bounded copy in memory. A state that is down costs only what it would have added. */
export class ProfileStore {
  readonly #copies = new LRUCache<string, { text: string; record: ProfileRecord }>({
    max: 2000,
    maxSize: MEMORY_CHARS,
    sizeCalculation: ({ text }) => text.length,
  });

  constructor(private readonly store: Store) {}

  /** What this process last read or wrote. */
  peek(owner: Owner): StoredTable[] {
    const tables = this.#copies.get(keyOf(owner))?.record.tables ?? [];
    return tables.filter(({ created }) => Date.now() - created < LIFETIME);
  }

  /** A record that was written under other settings is deleted. */
  async read(owner: Owner): Promise<StoredTable[]> {
    const { api, identity, isConfigured } = owner;
    const text = isConfigured && (await this.store.get(spaceOf(api.name), identity).catch(() => undefined));
    if (text && text !== this.#copies.get(keyOf(owner))?.text) {
      const record = parse(text);
      if (record?.settings === settingsOf(api)) this.#copies.set(keyOf(owner), { text, record });
      else if (record) await this.store.delete(spaceOf(api.name), identity).catch(() => {});
    }
    return this.peek(owner);
  }

  /** Of two processes that write at once, one loses its update until its next read of that table. */
  async write(owner: Owner, latestFirst: readonly StoredTable[]): Promise<void> {
    const { api, identity, isConfigured } = owner;
    let room = RECORD_CHARS;
    const tables = latestFirst.filter((table) => {
      room -= JSON.stringify(table).length;
      return room >= 0;
    });
    const text = JSON.stringify({ version: VERSION, settings: settingsOf(api), tables });
    // Parsed again, since a value that was sliced from a row would keep the whole row in memory.
    this.#copies.set(keyOf(owner), { text, record: JSON.parse(text) });
    if (isConfigured) await this.store.set(spaceOf(api.name), identity, text, LIFETIME);
  }

  /** Deletes every profile of an API, for all identities. */
  async drop(name: string): Promise<void> {
    for (const key of [...this.#copies.keys()]) if (key.startsWith(`${name} `)) this.#copies.delete(key);
    for (const key of (await this.store.entries(spaceOf(name))).keys()) await this.store.delete(spaceOf(name), key);
  }
}

export function keyOf({ api, identity, isConfigured }: Owner): string {
  return `${isConfigured ? api.name : ''} ${settingsOf(api)} ${identity}`;
}

function spaceOf(api: string): string {
  return `profiles:${api}`;
}

/** A record that is damaged, or of another version, counts as absent. */
function parse(text: string): ProfileRecord | undefined {
  try {
    return record.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
