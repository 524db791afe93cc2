import type { ApiConfig } from '../config/types.ts';
import { digest } from '../digest.ts';

/** No header sets these. They are fixed here because stored recipes are found by the digest, which must never change. */
const FORMAT_1_SETTINGS = {
  origins: [],
  hide: [],
  dates: {},
  operations: {},
  concurrency: 16,
  timeout: 30_000,
  refresh: 3_600_000,
};

/** Names the set of recipes that are learned on an API which a client named in its headers. */
export function targetSpace(target: ApiConfig): string {
  const { name, openapi, base_url, graphql, description, headers, caller_headers } = target;
  const allow = { reads: target.allow.reads, writes: target.allow.writes };
  return digest({
    ...FORMAT_1_SETTINGS,
    name,
    openapi,
    base_url,
    graphql,
    description,
    headers,
    caller_headers,
    allow,
  });
}
