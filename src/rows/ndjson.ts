import { closeSync, openSync, readSync } from 'node:fs';
import { diskFailure } from './disk-errors.ts';

/** NDJSON, as bytes in memory, as the path of a file, or as a part of a file. Each row ends in a newline. */
export type Stored = Uint8Array | string | { readonly file: string; readonly start: number; readonly length: number };

export const NEWLINE = 10;
const BLOCK = 1 << 18;

/** Reads in blocks of whole lines. `bytes` is their size, where it is known, so that a small file gets a small buffer. */
export function* blocksOf(stored: Stored, bytes = BLOCK): Generator<Buffer> {
  for (let position = 0, size = Math.min(BLOCK, bytes + 1); ; ) {
    const block = readAt(stored, position, size);
    const end = block.lastIndexOf(NEWLINE) + 1;
    if (end > 0) yield block.subarray(0, end);
    if (block.length < size) return;
    position += end;
    size = end > 0 ? BLOCK : size * 2;
  }
}

/** The lines of one block, without their newlines. */
export function* linesOf(block: Buffer): Generator<Buffer> {
  for (let start = 0; start < block.length; ) {
    const end = block.indexOf(NEWLINE, start);
    yield block.subarray(start, end);
    start = end + 1;
  }
}

export function readAt(stored: Stored, position: number, length: number): Buffer {
  if (stored instanceof Uint8Array) {
    return Buffer.from(stored.buffer, stored.byteOffset, stored.length).subarray(position, position + length);
  }
  if (typeof stored !== 'string')
    return readAt(stored.file, stored.start + position, Math.max(0, Math.min(length, stored.length - position)));
  let file: number | undefined;
  try {
    file = openSync(stored, 'r');
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(file, buffer, 0, length, position));
  } catch (error) {
    throw diskFailure(error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
