import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { createGateway } from '../../src/gateway.ts';
import { type Handler, mockApi } from '../support/mock-api.ts';
import { type Script, scriptedModel } from '../support/scripted-model.ts';

export const API_TOKEN = 'shop-token-0123456789';
export const MODEL_KEY = 'model-key-0123456789';
export const COUNT = { path: '/orders', sql: 'SELECT count(*) AS n FROM data' };

const ORDERS = Array.from({ length: 30 }, (_, i) => ({ id: i + 1, status: i % 3 ? 'paid' : 'open', note: 'none' }));
const ORDER = {
  type: 'object',
  properties: { id: { type: 'integer' }, status: { type: 'string' }, note: { type: 'string' } },
};
const returning = (schema: object) => ({ 200: { description: 'OK', content: { 'application/json': { schema } } } });
const parameters = [{ name: 'id', in: 'path', required: true, schema: { type: 'integer' } }];
const SPEC = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders': { get: { summary: 'List orders', responses: returning({ type: 'array', items: ORDER }) } },
    '/orders/{id}': { get: { summary: 'Get an order', parameters, responses: returning(ORDER) } },
    '/orders/{id}/refund': { post: { summary: 'Refund an order', parameters, responses: returning(ORDER) } },
  },
};

interface Options {
  readonly model?: object;
  readonly limits?: object;
  readonly telemetry?: object;
  readonly timezone?: string;
  /** In place of 30 orders, 20 of them paid. */
  readonly upstream?: Handler;
}

/** A gateway over a small shop API, planning with a scripted model, for the length of one test. */
export async function shopGateway(script: Script, { model: settings, upstream = () => ORDERS, ...rest }: Options = {}) {
  const spec = await mockApi(() => SPEC);
  const api = await mockApi(upstream);
  const model = await scriptedModel(script);
  const dir = await mkdtemp(join(tmpdir(), 'sluice-agent-'));
  const shop = {
    openapi: spec.url,
    base_url: api.url,
    auth: { bearer: API_TOKEN },
    allow: { writes: ['POST /orders/*/refund'] },
    operations: { 'GET /orders': { paging: 'none' } },
  };
  const section = { name: 'scripted', base_url: model.url, api_key: MODEL_KEY, ...settings };
  const gateway = await createGateway(
    parseConfig({ apis: { shop }, model: section, sql: { workers: 0 }, ...rest }, dir, {}),
  );
  onTestFinished(async () => {
    await Promise.all([gateway.close(), model.close()]);
    await rm(dir, { recursive: true, force: true });
  });
  return { gateway, api, model, ask: (question = 'How many orders are there?') => gateway.query({ question }) };
}
