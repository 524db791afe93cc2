import { z } from 'zod';
import { type Caller, isCorrelationHeader, may } from '../../caller.ts';
import { parseApi } from '../../config/load.ts';
import type { ApiConfig, Config } from '../../config/types.ts';
import { headerName, headers as headerRecord, httpUrl } from '../../config/values.ts';
import { digest } from '../../digest.ts';
import { messageOf } from '../../errors.ts';
import type { Call } from '../../gateway/types.ts';
import { originMatcher } from '../../upstream/origins.ts';
import { pickHeaders } from '../auth/caller-headers.ts';
import { HEADER_TARGETS } from '../auth/challenge.ts';
import type { Requester } from '../auth/requester.ts';
import { httpError } from '../http-error.ts';
import { nameFromHost, toApiName } from './api-name.ts';
import { narrowWrites } from './narrow-writes.ts';

const LARGE_RESULT = { rows: 100_000, chars: 16_000_000 };
/** These headers belong to the request made to Sluice, and are never passed on to the API. */
const OWN_HEADER = /^(authorization|proxy-authorization|host|connection|transfer-encoding|content-.+|mcp-.+)$/;

const json = <T>(schema: z.ZodType<T>, example: string) =>
  z.preprocess((text: string, context) => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue(`expected JSON such as ${example}`);
    }
  }, schema);

const glob = z
  .string()
  .max(200)
  .regex(/^[^\s%#[\]]+$/, 'a path may hold * and ?, but no space, %, # or brackets')
  .refine((path) => path.split('*').length <= 7 && path.split('/').length <= 16, 'too many wildcards or segments');
const globs = json(z.array(glob).max(100), '["/jobs/*"]').default([]);

const targetHeaders = z.object({
  'X-Target-URL': httpUrl,
  'X-API-Type': z
    .string('is required: rest or graphql')
    .toLowerCase()
    .pipe(z.enum(['rest', 'graphql'])),
  'X-API-Name': z.string().transform(toApiName).pipe(z.string().min(1, 'needs a letter or a digit')).optional(),
  'X-Base-URL': httpUrl.optional(),
  'X-Target-Headers': json(headerRecord, '{"Authorization": "Bearer ..."}').default({}),
  'X-Passthrough-Headers': json(z.array(headerName.toLowerCase()), '["x-request-id"]').default([]),
  'X-Allow-Unsafe-Paths': globs,
  'X-Poll-Paths': globs,
  'X-Include-Result': z.stringbool().default(false),
});
type TargetHeaders = z.output<typeof targetHeaders>;

/** The API that a request's headers name, in the forms that api-agent's clients send. */
export function headerTarget(
  headers: Headers,
  { caller, currentScopes }: Required<Pick<Call, 'caller' | 'currentScopes'>>,
  { server }: Config,
): Pick<Requester, 'call' | 'warnings'> {
  if (server.header_targets.length === 0) {
    throw httpError(
      403,
      'X-Target-URL is off. The operator can list the origins it may name in server.header_targets.',
    );
  }
  const given = readHeaders(headers);
  for (const name of ['X-Target-URL', 'X-Base-URL'] as const) {
    const url = URL.parse(given[name] ?? '');
    if (url && !originMatcher(server.header_targets)(url)) {
      throw httpError(403, `${name}: ${url.origin} is not among server.header_targets.`);
    }
  }

  const withheld = given['X-Passthrough-Headers'].filter((name) => OWN_HEADER.test(name));
  const passed = pickHeaders(headers, given['X-Passthrough-Headers']).filter(([name]) => !withheld.includes(name));
  const fixed = Object.entries(given['X-Target-Headers']).map(([name, value]) => [name.toLowerCase(), value] as const);
  const sent = [...new Map([...fixed, ...passed])].sort();
  const correlation = Object.fromEntries(sent.filter(([name]) => isCorrelationHeader(name)));
  const credentials = Object.fromEntries(sent.filter(([name]) => !isCorrelationHeader(name)));

  const target = buildApi(given, {
    headers: credentials,
    caller_headers: Object.keys(correlation),
    allow: {
      reads: server.header_target_reads,
      writes: narrowWrites(server.header_target_writes, given['X-Allow-Unsafe-Paths']),
    },
  });
  const id = digest(caller.id, target.name, given['X-Target-URL'], target.base_url, credentials);
  const onTarget = (scopes: Caller['scopes']) => [
    `${target.name}:${may({ ...caller, scopes }, 'write', HEADER_TARGETS) ? 'write' : 'read'}`,
  ];
  return {
    call: {
      target,
      caller: { ...caller, id, scopes: onTarget(caller.scopes), token: undefined, headers: correlation },
      currentScopes() {
        const scopes = currentScopes();
        return scopes && onTarget(scopes);
      },
      budget: given['X-Include-Result'] ? LARGE_RESULT : undefined,
    },
    warnings: withheld.map((name) => `The ${name} header is never passed through. Put it in X-Target-Headers.`),
  };
}

function readHeaders(headers: Headers): TargetHeaders {
  const present = pickHeaders(headers, Object.keys(targetHeaders.shape)).filter(([, value]) => value !== '');
  const parsed = targetHeaders.safeParse(Object.fromEntries(present));
  if (parsed.success) return parsed.data;
  throw httpError(400, parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}.`).join(' '));
}

function buildApi(given: TargetHeaders, settings: object): ApiConfig {
  const { 'X-Target-URL': url, 'X-Poll-Paths': polled } = given;
  const location = given['X-API-Type'] === 'rest' ? { openapi: url, base_url: given['X-Base-URL'] } : { graphql: url };
  const description =
    polled.length > 0 ? `These paths answer asynchronously, so a step needs poll: ${polled.join(', ')}` : undefined;
  try {
    return parseApi(given['X-API-Name'] ?? nameFromHost(url), { ...location, ...settings, description }, '.');
  } catch (error) {
    throw httpError(400, messageOf(error));
  }
}
