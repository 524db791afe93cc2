import { setImmediate } from 'node:timers/promises';
import { type Json, parseJson } from '../json.ts';
import { blocksOf, linesOf, NEWLINE, readAt } from '../rows/ndjson.ts';
import type { RowSet } from '../rows/row-set.ts';

/** With this many places, a value in 1% of the rows is found even where the rows are sorted by it. */
const WINDOWS = 512;
const WINDOW_BYTES = 4 << 10;
const WIDEST_ROW = 128 << 10;
/** Where rows are so wide that one from each window would pass this, there are fewer windows. */
const MOST_BYTES = 8 << 20;
const BYTES_BETWEEN_PAUSES = 64 << 10;

/** Visits every row of a small table, and rows from all over a large one. It pauses often, so that calls go first. */
export async function sampleEvenly(pages: readonly RowSet[], visit: (row: Json) => void): Promise<void> {
  let sincePause = 0;
  for (const line of sampledLines(pages)) {
    if (line.length <= WIDEST_ROW) visit(parseJson(line.toString()));
    sincePause += line.length;
    if (sincePause < BYTES_BETWEEN_PAUSES) continue;
    sincePause = 0;
    await setImmediate();
  }
}

function* sampledLines(pages: readonly RowSet[]): Generator<Buffer> {
  const bytes = pages.reduce((sum, page) => sum + page.bytes, 0);
  if (bytes <= WINDOWS * WINDOW_BYTES) {
    for (const page of pages) for (const block of blocksOf(page.stored, page.bytes)) yield* linesOf(block);
    return;
  }
  const rowBytes = bytes / pages.reduce((sum, page) => sum + page.count, 0);
  const stride = bytes / Math.min(WINDOWS, Math.ceil(MOST_BYTES / Math.min(rowBytes, WIDEST_ROW)));
  let next = 0;
  for (const page of pages) {
    let done = 0;
    for (; next < page.bytes; next += stride) {
      // After a wide row, a window opens late, so that no row counts twice.
      const { lines, end } = windowAt(page, Math.max(Math.floor(next), done));
      done = end;
      yield* lines;
    }
    next -= page.bytes;
  }
}

/** The rows that begin in the window at `from`, or else the next one. */
function windowAt({ stored, bytes, widest }: RowSet, from: number): { lines: Buffer[]; end: number } {
  const at = Math.max(0, from - 1);
  const block = readAt(stored, at, Math.min(bytes - at, WINDOW_BYTES + 2 * Math.min(widest + 1, WIDEST_ROW)));
  const lines: Buffer[] = [];
  let start = from === 0 ? 0 : block.indexOf(NEWLINE) + 1;
  while (lines.length === 0 || start < WINDOW_BYTES) {
    const end = block.indexOf(NEWLINE, start);
    if (end < 0) break;
    lines.push(block.subarray(start, end));
    start = end + 1;
  }
  return { lines, end: Math.max(from, at + start) };
}
