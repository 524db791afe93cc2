import { RowSet } from './row-set.ts';

// Rounded up from what V8 takes on a 64-bit machine.
const OBJECT_BYTES = 64;
const ENTRY_BYTES = 32;
const STRING_BYTES = 24;
const URL_BYTES = 200;
const NEEDS_TWO_BYTES = /[\u0100-\uffff]/;

/**
 * Estimates the bytes of memory that a value keeps alive. It follows plain data, maps and sets, and counts an object
 * that is reached twice once. It cannot see into closures or private fields.
 */
export function estimateMemory(value: unknown): number {
  const seen = new Set<object>();
  const pending = [value];
  let bytes = 0;
  while (pending.length > 0) {
    const next = pending.pop();
    if (typeof next === 'string') bytes += STRING_BYTES + next.length * (NEEDS_TWO_BYTES.test(next) ? 2 : 1);
    if (typeof next !== 'object' || next === null || seen.has(next)) continue;
    seen.add(next);
    if (next instanceof RowSet) bytes += next.memory;
    else if (next instanceof URL) bytes += URL_BYTES + next.href.length;
    // A view keeps the whole of its buffer alive, however little of it the view shows.
    else if (ArrayBuffer.isView(next)) pending.push(next.buffer);
    else if (next instanceof ArrayBuffer) bytes += OBJECT_BYTES + next.byteLength;
    else {
      bytes += OBJECT_BYTES;
      for (const [key, inner] of entriesOf(next)) {
        bytes += ENTRY_BYTES;
        pending.push(key, inner);
      }
    }
  }
  return bytes;
}

function entriesOf(object: object): Iterable<readonly [unknown, unknown]> {
  const isCollection = Array.isArray(object) || object instanceof Map || object instanceof Set;
  return isCollection ? object.entries() : Object.entries(object);
}
