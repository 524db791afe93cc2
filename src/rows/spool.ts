import { closeSync, openSync, readdirSync, rmSync, writeSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { codeOf, SluiceError } from '../errors.ts';
import { diskFailure, isDiskFull } from './disk-errors.ts';
import type { Stored } from './ndjson.ts';
import { TempFolder } from './temp-folder.ts';

/** Containers that share a temporary folder do not share process ids, so a folder names its host too. */
const PREFIX = `sluice-spool-${hostname().replace(/\W/g, '_')}-`;
/** A container's next start often gets the same process id; the start time tells the two apart. */
const SELF = `${PREFIX}${process.pid}-${Math.round(performance.timeOrigin)}-`;

const KEPT_IN_MEMORY = 256 << 10;

/** What has run out: the bytes that `limits.spool_bytes` allows, or the disk itself. */
export type Shortage = 'cap' | 'disk';

/** The private folder and the byte cap that all of a gateway's spools share. */
export class SpoolRoot {
  /** Asked to dispose of a spool when space runs out; true if it did. */
  onPressure?: (shortage: Shortage) => boolean;
  readonly maxBytes: number;
  readonly #prefix = join(tmpdir(), SELF);
  readonly #swept = sweep();
  readonly #onExit = () => this.#folder?.removeNow();
  /** Folders that are being removed in the background, and still take space. */
  readonly #removing = new Set<TempFolder>();
  #folder?: TempFolder;
  #closed = false;
  #bytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /** What all spools hold, in memory and in files. */
  get bytes(): number {
    return this.#bytes;
  }

  open(): Spool {
    return new Spool(this);
  }

  /** Makes a folder inside the root's own, which is itself made anew if it was lost. */
  newFolder(): TempFolder {
    if (this.#closed) throw new SluiceError('unavailable', 'Sluice is shutting down.', { retryable: true });
    return this.withDiskSpace(() => {
      const isFirst = !this.#folder;
      if (!this.#folder?.isIntact()) this.#folder = new TempFolder(this.#prefix);
      if (isFirst) process.once('exit', this.#onExit);
      return new TempFolder(this.#folder.path + sep, this.#folder);
    });
  }

  removeFolder(folder: TempFolder): void {
    this.#removing.add(folder);
    void folder.remove().then(() => this.#removing.delete(folder));
  }

  /** Runs `write`, and runs it again for as long as the disk is full and something can be freed. */
  withDiskSpace<T>(write: () => T): T {
    for (;;) {
      try {
        return write();
      } catch (error) {
        if (!isDiskFull(error) || !this.freeDiskSpace()) throw diskFailure(error);
      }
    }
  }

  /** Removes one spool's files before it returns. False if there was nothing left to remove. */
  freeDiskSpace(): boolean {
    if (this.#removing.size === 0 && !this.onPressure?.('disk')) return false;
    for (const folder of this.#removing) folder.removeNow();
    this.#removing.clear();
    return true;
  }

  reserve(bytes: number): void {
    while (this.#bytes + bytes > this.maxBytes) {
      if (this.onPressure?.('cap')) continue;
      const message = `The space for responses (limits.spool_bytes, ${this.maxBytes} bytes) is full. Try again shortly, or fetch less.`;
      throw new SluiceError('overloaded', message, { retryable: true });
    }
    this.#bytes += bytes;
  }

  release(bytes: number): void {
    this.#bytes -= bytes;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#swept, this.#folder?.remove()]);
    process.off('exit', this.#onExit);
  }
}

/** Holds the responses of one plan, for as long as its handle lives. */
export class Spool {
  readonly #root: SpoolRoot;
  readonly #files = new Set<string>();
  readonly #inMemory: { readonly bytes: Uint8Array; onMove(stored: Stored): void }[] = [];
  #folder?: TempFolder;
  #names = 0;
  #bytes = 0;
  #disposed = false;

  constructor(root: SpoolRoot) {
    this.#root = root;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get hasFiles(): boolean {
    return this.#files.size > 0;
  }

  /** False once something else, such as a cleaner of temporary files, has removed any of its files. */
  isIntact(): boolean {
    if (!this.hasFiles) return true;
    const folder = this.#folder;
    if (!folder?.isIntact()) return false;
    try {
      const present = new Set(readdirSync(folder.path).map((name) => join(folder.path, name)));
      return [...this.#files].every((file) => present.has(file));
    } catch {
      return false;
    }
  }

  reserve(bytes: number): void {
    this.#assertOpen();
    this.#root.reserve(bytes);
    this.#bytes += bytes;
    // Making room may have evicted this very spool.
    if (this.#disposed) this.release(bytes);
    this.#assertOpen();
  }

  release(bytes: number): void {
    const held = Math.min(bytes, this.#bytes);
    this.#bytes -= held;
    this.#root.release(held);
  }

  /** Gives the path of a file that `write` will create. */
  newFile(): string {
    this.#assertOpen();
    if (!this.#folder?.isIntact()) this.#folder = this.#root.newFolder();
    const file = join(this.#folder.path, String(this.#names++));
    this.#files.add(file);
    return file;
  }

  /** It blocks, because a write this small only reaches the page cache, which is quicker than the thread pool. */
  write(file: string, bytes: Uint8Array, position: number): void {
    this.#assertOpen();
    // Only the first write may create the file. One that was removed since must not come back without its start.
    const descriptor = this.#root.withDiskSpace(() => openSync(file, position === 0 ? 'wx' : 'r+', 0o600));
    try {
      for (let done = 0; done < bytes.length; ) {
        done += this.#root.withDiskSpace(() =>
          writeSync(descriptor, bytes, done, bytes.length - done, position + done),
        );
      }
    } finally {
      closeSync(descriptor);
    }
  }

  holdInMemory(bytes: Uint8Array, onMove: (stored: Stored) => void): void {
    this.#inMemory.push({ bytes, onMove });
  }

  /**
   * Moves the lists that are in memory to one file, unless they are few. A call reads its pages faster from memory, but a
   * handle keeps them for minutes. If the disk fails they stay, and count towards the handles' memory.
   */
  spill(): void {
    const held = this.#inMemory.splice(0);
    if (held.reduce((sum, { bytes }) => sum + bytes.length, 0) <= KEPT_IN_MEMORY) return;
    let file: string | undefined;
    try {
      file = this.newFile();
      this.write(file, Buffer.concat(held.map(({ bytes }) => bytes)), 0);
    } catch {
      if (file) this.removeFile(file);
      return;
    }
    let start = 0;
    for (const { bytes, onMove } of held) {
      onMove({ file, start, length: bytes.length });
      start += bytes.length;
    }
  }

  removeFile(file: string): void {
    if (this.#files.delete(file) && this.#folder?.isIntact()) rmSync(file, { force: true });
  }

  dispose(): void {
    this.#disposed = true;
    this.release(this.#bytes);
    if (this.#folder) this.#root.removeFolder(this.#folder);
    this.#folder = undefined;
    this.#files.clear();
    this.#inMemory.length = 0;
  }

  #assertOpen(): void {
    if (this.#disposed) throw new SluiceError('cancelled', 'The call ended before its response was read.');
  }
}

/** Removes what dead processes left. Another user's folder cannot be removed, and is passed over. */
async function sweep(): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => []);
  const dead = names.filter(
    (name) => name.startsWith(PREFIX) && !name.startsWith(SELF) && !isAlive(parseInt(name.slice(PREFIX.length), 10)),
  );
  await Promise.allSettled(dead.map((name) => rm(join(tmpdir(), name), { recursive: true, force: true })));
}

function isAlive(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}
