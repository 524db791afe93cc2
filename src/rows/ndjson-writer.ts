import { isUtf8 } from 'node:buffer';
import { NEWLINE, type Stored } from './ndjson.ts';
import type { Spool } from './spool.ts';

const IN_MEMORY = 64 << 10;
/** Once a spool is this large, all but tiny lists go to files. */
const LARGE_SPOOL = 8 << 20;
const TINY = 4 << 10;
const WRITE_SIZE = 256 << 10;
/** A piece this large is written straight to the file, which is cheaper than copying it to the buffer. */
const DIRECT = 32 << 10;

/** Collects bytes in memory while they are few, and in a private file after that. */
export class NdjsonWriter {
  bytes = 0;
  /** No line is longer than this. */
  widest = 0;
  #open = 0;
  readonly #spool: Spool;
  #pieces: Buffer[] = [];
  #buffered = 0;
  #file?: string;
  #written = 0;

  constructor(spool: Spool) {
    this.#spool = spool;
  }

  /** `bytes` must end on a whole character, and is not kept. Invalid UTF-8 becomes U+FFFD, as DuckDB refuses it. */
  write(bytes: Buffer): void {
    const piece = isUtf8(bytes) ? bytes : Buffer.from(bytes.toString());
    this.#spool.reserve(piece.length);
    this.bytes += piece.length;
    this.widest = Math.max(this.widest, this.#open + piece.length);
    this.#open = piece.length + (piece.includes(NEWLINE) ? 0 : this.#open);
    if (this.#file && piece.length >= DIRECT) {
      if (this.#buffered > 0) this.#flush();
      this.#append(piece);
      return;
    }
    this.#pieces.push(Buffer.from(piece));
    this.#buffered += piece.length;
    if (this.#buffered >= WRITE_SIZE) this.#flush();
  }

  /** Rows that stay in memory may be moved to a file later, and `onMove` is then told where they are. */
  finish(onMove: (stored: Stored) => void): Stored {
    if (this.#file || this.bytes > (this.#spool.bytes > LARGE_SPOOL ? TINY : IN_MEMORY)) return this.#flush();
    // Node cuts small buffers from a shared slab, and a list that is kept would keep the whole slab alive.
    const own = Buffer.allocUnsafeSlow(this.#buffered);
    let at = 0;
    for (const piece of this.#pieces.splice(0)) at += piece.copy(own, at);
    if (own.length > TINY) this.#spool.holdInMemory(own, onMove);
    return own;
  }

  discard(): void {
    this.#spool.release(this.bytes);
    this.bytes = 0;
    if (this.#file) this.#spool.removeFile(this.#file);
  }

  #flush(): string {
    const bytes = Buffer.concat(this.#pieces.splice(0), this.#buffered);
    this.#buffered = 0;
    return this.#append(bytes);
  }

  #append(bytes: Buffer): string {
    this.#file ??= this.#spool.newFile();
    this.#spool.write(this.#file, bytes, this.#written);
    this.#written += bytes.length;
    return this.#file;
  }
}
