import { type Caller, isCorrelationHeader } from '../../caller.ts';
import type { Config } from '../../config/types.ts';
import { digest } from '../../digest.ts';
import { memoize } from '../../memoize.ts';

/** The caller together with the headers that some API's `caller_headers` lets it supply. */
export function withSuppliedHeaders(caller: Caller, headers: Headers, config: Config): Caller {
  const supplied = pickHeaders(headers, allowedNames(config));
  if (supplied.length === 0) return caller;
  const credentials = supplied.filter(([name]) => !isCorrelationHeader(name));
  const id = credentials.length > 0 ? digest(caller.id, credentials) : caller.id;
  return { ...caller, id, headers: Object.fromEntries(supplied) };
}

export function pickHeaders(headers: Headers, names: readonly string[]): [name: string, value: string][] {
  return names.filter((name) => headers.has(name)).map((name) => [name, headers.get(name) ?? '']);
}

const allowedNames = memoize(({ apis, server }: Config): string[] => {
  const names = new Set(Object.values(apis).flatMap((api) => api.caller_headers));
  if (typeof server.auth === 'object') names.delete('authorization');
  return [...names].sort();
});
