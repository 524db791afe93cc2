import { describe, expect, it, vi } from 'vitest';
import { answer, call } from '../support/scripted-model.ts';
import { COUNT, MODEL_KEY, shopGateway } from './support.ts';

const SEARCH = call('search', { text: 'orders' });
const failure = (status: number, body: unknown, headers = {}) => Response.json(body, { status, headers });

describe.each(['chat', 'responses'])('the %s API', (api) => {
  it('does not run a call that was cut off', async () => {
    const cutOff = { ...answer({ path: '/orders/1' }), finish: 'length' };
    const shop = await shopGateway([cutOff, answer(COUNT)], { model: { api } });
    expect((await shop.ask()).rows).toEqual([[30]]);
    expect(shop.model.requests[1]?.last).toContain('cut off');
    expect(shop.api.requests.map(({ path }) => path)).toEqual(['/orders']);
  });

  it('stops at once at a content filter', async () => {
    const { ask, model } = await shopGateway(() => ({ finish: 'content_filter' }), { model: { api } });
    await expect(ask()).rejects.toMatchObject({ retryable: false, message: expect.stringContaining('content filter') });
    expect(model.requests).toHaveLength(1);
  });

  it('sends arguments that are not JSON back for repair, in a history that still parses', async () => {
    const { ask, model } = await shopGateway([answer('{"path": /orders'), answer(COUNT)], { model: { api } });
    expect((await ask()).rows).toEqual([[30]]);
    expect(model.requests[1]?.last).toMatch(/not a valid JSON.*\{"path": \/orders/s);
    expect(JSON.stringify(model.requests[1]?.messages)).toContain('"arguments":"{}"');
  });

  it.each([
    ['encoded twice', JSON.stringify(JSON.stringify(COUNT))],
    ['in a code fence', `\`\`\`json\n${JSON.stringify(COUNT)}\n\`\`\``],
  ])('reads arguments that are %s', async (_, written) => {
    const { ask } = await shopGateway([answer(written)], { model: { api } });
    expect((await ask()).rows).toEqual([[30]]);
  });

  it('gives tools to a model that can only write JSON', async () => {
    const turns = [{ search: { text: 'orders' } }, COUNT, { reply: { text: 'Thirty.' } }];
    const script = [{ text: 'Sure!' }, ...turns.map((turn) => ({ text: JSON.stringify(turn) }))];
    const { gateway, model } = await shopGateway(script, { model: { api, output: 'json' } });
    const result = await gateway.query({ question: 'How many?', summarize: true });
    expect(result).toMatchObject({ rows: [[30]], answer: expect.stringContaining('Thirty.') });
    const { body, messages } = model.requests[3] ?? expect.unreachable();
    expect(body.tools).toBeUndefined();
    const schema = JSON.stringify(model.requests[0]?.body[api === 'chat' ? 'response_format' : 'text']);
    expect(schema).toContain('"required":["name","description","params","sql"]');
    expect(schema).toContain('"query_params":{"type":"object","additionalProperties":true}');
    expect(new Set(messages.map(({ role }) => role ?? 'assistant'))).toEqual(new Set(['system', 'user', 'assistant']));
  });
});

describe('Chat Completions', () => {
  it('counts a token count that is no count as 0', async () => {
    const message = { role: 'assistant', content: 'Which orders?' };
    const usage = { prompt_tokens: -1, completion_tokens: 'n/a' };
    const { ask } = await shopGateway([Response.json({ choices: [{ message, finish_reason: 'stop' }], usage })]);
    expect((await ask()).usage).toMatchObject({ input_tokens: 0, output_tokens: 0 });
  });

  it('sends the key, the headers and the reasoning effort', async () => {
    const settings = { reasoning_effort: 'low', headers: { 'X-Team': 'data' } };
    const { ask, model } = await shopGateway([answer(COUNT)], { model: settings });
    await ask();
    expect(model.requests[0]).toMatchObject({
      path: '/v1/chat/completions',
      headers: { authorization: `Bearer ${MODEL_KEY}`, 'x-team': 'data' },
      body: { model: 'scripted', reasoning_effort: 'low' },
    });
  });

  it("keeps the environment's OpenAI settings from another server", async () => {
    vi.stubEnv('OPENAI_API_KEY', 'sk-meant-for-openai').stubEnv('OPENAI_ORG_ID', 'org-private');
    const { ask, model } = await shopGateway([answer(COUNT)], { model: { api_key: undefined } });
    await ask().finally(vi.unstubAllEnvs);
    expect(model.requests[0]?.headers.authorization).toBeUndefined();
    expect(model.requests[0]?.headers['openai-organization']).toBeUndefined();
  });

  it('replays a message with its unknown fields', async () => {
    const tool_calls = [
      {
        id: 'a',
        type: 'function',
        function: { name: 'search', arguments: '{ "text": "x" }' },
        extra_content: { sig: 's' },
      },
    ];
    const extra = { tool_calls, reasoning_content: 'thinking' };
    const { ask, model } = await shopGateway([{ extra }, answer(COUNT)]);
    await ask();
    expect(model.requests[1]?.messages[2]).toEqual({ role: 'assistant', content: null, ...extra });
  });

  it('reads content that is a list of parts, without the thinking', async () => {
    const parts = ['Which ', 'orders?'].map((text) => ({ type: 'text', text }));
    const { ask } = await shopGateway([{ extra: { content: [{ type: 'thinking', text: 'Hmm.' }, ...parts] } }]);
    expect((await ask()).answer).toBe('Which orders?');
  });

  it('does not replay blank text or an empty list of calls, which Anthropic and OpenAI refuse', async () => {
    const { ask, model } = await shopGateway([{ text: '\n', extra: { tool_calls: [] } }, answer(COUNT)]);
    await ask();
    expect(model.requests[1]?.messages[2]).toEqual({ role: 'assistant', content: '.' });
  });

  it('runs a tool call whose finish reason is stop', async () => {
    const { ask } = await shopGateway([{ ...answer(COUNT), finish: 'stop' }]);
    expect((await ask()).rows).toEqual([[30]]);
  });
});

describe('Responses', () => {
  it('stores nothing, and replays the reasoning with each call', async () => {
    const { ask, model } = await shopGateway([SEARCH, answer(COUNT)], {
      model: { api: 'responses', reasoning_effort: 'low' },
    });
    expect((await ask()).usage).toEqual({ model_calls: 2, input_tokens: 200, output_tokens: 20 });
    expect(model.requests[1]).toMatchObject({
      path: '/v1/responses',
      body: { store: false, reasoning: { effort: 'low' } },
    });
    expect(model.requests[1]?.messages.slice(2)).toMatchObject([
      { type: 'reasoning', encrypted_content: 'sealed-0' },
      { type: 'function_call', call_id: 'call_0_0' },
      { type: 'function_call_output', call_id: 'call_0_0' },
    ]);
  });

  it('does without encrypted reasoning where the model has none, and replays no item that needs storing', async () => {
    const error = { message: 'Encrypted content is not supported with this model.', param: 'include' };
    const { ask, model } = await shopGateway([failure(400, { error }), SEARCH, answer(COUNT)], {
      model: { api: 'responses' },
    });
    expect((await ask()).rows).toEqual([[30]]);
    expect(model.requests.map(({ body }) => 'include' in body)).toEqual([true, false, false]);
    expect(model.requests[2]?.messages.slice(2).map(({ type, id }) => [type, id])).toEqual([
      ['function_call', undefined],
      ['function_call_output', undefined],
    ]);
  });
});

describe('a model that calls tools only through the Responses API', () => {
  const message = 'Function tools are not supported for this model in /v1/chat/completions. Use /v1/responses.';
  const refusal = () => failure(400, { error: { message } });

  it('is asked there from its first refusal on', async () => {
    const { ask, model } = await shopGateway([refusal(), SEARCH, answer(COUNT), answer(COUNT)]);
    expect((await ask()).rows).toEqual([[30]]);
    expect((await ask('And in all?')).rows).toEqual([[30]]);
    expect(model.requests.map(({ path }) => path)).toEqual(['/v1/chat/completions', ...Array(3).fill('/v1/responses')]);
  });

  it('names the setting behind a proxy that has no such route', async () => {
    const { ask, model } = await shopGateway([refusal(), failure(404, {})]);
    await expect(ask()).rejects.toThrow('model.api: responses');
    expect(model.requests).toHaveLength(2);
  });

  it('is the default, with no setting that a reasoning model refuses', async () => {
    const { ask, model } = await shopGateway([answer(COUNT)], { model: { name: undefined, api: 'responses' } });
    await ask();
    expect(model.requests[0]?.body.model).toBe('gpt-6.1-terra');
    expect(Object.keys(model.requests[0]?.body ?? {})).toEqual(['model', 'input', 'store', 'include', 'tools']);
  });
});

describe('a failing model server', () => {
  it.each([
    ['a wrong key', 401, { error: { message: `Incorrect key ${MODEL_KEY}` } }, /rejected the API key/],
    ["Gemini's wrong key", 400, [{ error: { message: `API key not valid: ${MODEL_KEY}` } }], /API key not valid/],
    ['an unknown model', 404, { error: { message: 'nope', code: 'model_not_found' } }, /model "scripted".*model\.name/],
    ['a retired model', 404, { error: { message: 'The model `x` has been deprecated' } }, /retired.*OPENAI_MODEL/],
    ["Azure's retired model", 410, { error: { message: 'Gone', code: 'ModelDeprecated' } }, /retired.*model\.name/],
    ["OpenRouter's unknown model", 400, { error: { message: 'x is not a valid model ID' } }, /OPENAI_MODEL/],
    ['a lasting error in a 200', 200, { error: { code: 402, message: 'Add credits' } }, /Add credits/],
    ['an error in a 200 that is only text', 200, { error: 'Unexpected endpoint' }, /Unexpected endpoint/],
    ["Gemini's content filter", 200, { choices: [{ finish_reason: 'content_filter: OTHER' }] }, /content filter/],
    ['no quota', 429, { error: { message: 'Pay up', code: 'insufficient_quota' } }, /quota/],
    ['no tool support', 400, { error: { message: 'gemma does not support tools' } }, /output: json/],
    ['a small context', 400, { message: 'exceeds the maximum context length' }, /context_tokens/],
    ['some other service', 200, { hello: 'world' }, /model\.base_url/],
  ])('explains %s without retrying', async (_, status, body, message) => {
    const { ask, model } = await shopGateway(() => failure(status, body));
    const error = await ask().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'model_error', retryable: false, message: expect.stringMatching(message) });
    expect(error.message).not.toContain(MODEL_KEY);
    expect(model.requests).toHaveLength(1);
  });

  it('retries a brief failure', async () => {
    const { ask } = await shopGateway([failure(429, {}, { 'retry-after': '0.01' }), failure(503, {}), answer(COUNT)]);
    expect(await ask()).toMatchObject({ rows: [[30]], usage: { model_calls: 1 } });
  });

  it.each([
    ['chat', { error: { code: 502, message: 'Provider is down' } }],
    ['chat', { choices: [{ finish_reason: 'error', message: {}, error: { code: 429, message: 'Provider is down' } }] }],
    ['responses', { status: 'failed', output: [], error: { code: 'server_error', message: 'Provider is down' } }],
  ])('retries a passing error inside a 200 twice, and then quotes it: %s %#', async (api, body) => {
    const { ask, model } = await shopGateway(() => failure(200, body), { model: { api } });
    await expect(ask()).rejects.toMatchObject({
      retryable: true,
      message: expect.stringContaining('Provider is down'),
    });
    expect(model.requests).toHaveLength(3);
  });

  it.each(['-1', '0.001', 'Thu, 01 Jan 2015 00:00:00 GMT'])(
    'pauses before a retry despite Retry-After: %s',
    async (wait) => {
      const times: number[] = [];
      const { ask } = await shopGateway((_, index) => {
        times.push(performance.now());
        return index === 0 ? failure(429, {}, { 'retry-after': wait }) : answer(COUNT);
      });
      await ask();
      expect(Number(times[1]) - Number(times[0])).toBeGreaterThan(290);
    },
  );

  it('reports a long rate limit at once', async () => {
    const { ask, model } = await shopGateway([
      failure(429, { error: { message: 'Slow down' } }, { 'retry-after': '60' }),
    ]);
    await expect(ask()).rejects.toMatchObject({ retryable: true, message: expect.stringMatching(/rate limit.*60 s/) });
    expect(model.requests).toHaveLength(1);
  });

  it('names a server that cannot be reached', async () => {
    const { ask, model } = await shopGateway([]);
    await model.close();
    await expect(ask()).rejects.toThrow(/Cannot reach the model server at http:\/\/127.0.0.1.*ECONNREFUSED/);
  });
});
