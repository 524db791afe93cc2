import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failureOf } from '../support/mount.ts';
import { COUNTRIES, CUSTOMERS, count, STATUSES, someOrders, storeFront } from './store-front.ts';

const planned = (rows: number) => ({ rows: [[rows]], usage: { model_calls: 1 } });
const after = (hour: number) => count('hour >= $hour', { params: { hour } });
const last = (days: number) =>
  count('age < $days', { params: { days }, query_params: { range: days > 30 ? '90d' : '30d' } });
const sentTo = (country: string) => count('true', { params: { country }, query_params: { country: '$country' } });

test('"after 12 pm" does not make "after 5 pm" hour 5', async () => {
  const { ask, recalled } = await storeFront();
  await ask('orders after 12 pm', after(12));
  expect(await ask('orders after 5 pm', after(17))).toMatchObject(planned(35));
  expect([await recalled('orders after 5 pm'), await recalled('orders after 7 pm')]).toEqual([[[35]], undefined]);
});

test('"last 14 days", sent as range=30d, answers "last 90 days" neither as a question nor as a tool', async () => {
  const { ask, run, rows, gateway } = await storeFront();
  await ask('last 14 days', { ...last(14), name: 'recent' });
  await ask('last 7 days', last(7));
  const [recent] = await gateway.recipes();
  expect(recent?.input_schema).toMatchObject({ properties: { days: { minimum: 7, maximum: 14 } } });
  expect(await rows({ recipe: 'recent', params: { days: 10 } })).toEqual([[10]]);
  expect((await failureOf(run({ recipe: 'recent', params: { days: 90 } }))).message).toContain('at most 14');
  expect(await ask('last 90 days', last(90))).toMatchObject(planned(90));

  await ask('older than 5 days', count('age > $days', { name: 'older', params: { days: 5 } }));
  expect(await rows({ recipe: 'older', params: { days: 100 } })).toEqual([[20]]);
  await ask('from 5 days old', count('age >= $days AND age < 10', { name: 'within', params: { days: 5 } }));
  expect((await failureOf(run({ recipe: 'within', params: { days: 20 } }))).message).toContain('at most 5');
});

test('"US", sent as a filter, does not send "Germany", which the API calls DE', async () => {
  const { ask, withoutModel } = await storeFront();
  for (const code of ['US', 'FR']) await ask(`orders to "${code}"`, sentTo(code));
  expect((await (await withoutModel()).query({ question: 'orders to "Germany"' })).warnings).toHaveLength(1);
  const german = someOrders().filter(({ country }) => country === 'DE').length;
  expect(await ask('orders to "Germany"', sentTo('DE'))).toMatchObject(planned(german));
  expect(await ask('orders to "Germany"')).toMatchObject({ rows: [[german]], usage: { model_calls: 0 } });
});

test('a plan that holds a date or a period that its question does not is not learned, in any language', async () => {
  const { ask, recalled } = await storeFront();
  const today = new Date().toISOString().slice(0, 10);
  const [year, month] = today.split('-');
  const isLearned = async (question: string, where: string) => {
    await ask(question, count(`${where} OR true`));
    return (await recalled(question)) !== undefined;
  };
  for (const [question, where] of [
    ['Bestellungen diesen Monat', `month(placed::DATE) = ${Number(month)}`],
    ['commandes ce mois-ci', `strftime(placed::DATE, '%Y-%m') = '${year}-${month}'`],
    ['pedidos de este mes', `placed >= '${year}-${month}-01'`],
    ['今四半期の注文', 'extract(quarter FROM placed::DATE) IN (1)'],
    ['ordini del mese', "monthname(placed::DATE) = 'March'"],
    ['заказы в этом году', `year(placed::DATE) = ${year}`],
    [`dieses Jahr gegen ${Number(year) - 1}`, `placed >= '${year}-01-01'`],
    [`diesen Monat in ${year}`, `month(placed::DATE) = ${Number(month)}`],
    ['über 3 Tage alt, diesen Monat', 'age > 3 AND month(placed::DATE) = 3'],
    ['in dieser Stunde', 'hour(placed::TIMESTAMP) = 17'],
    ['vandaag', `epoch(placed::DATE) > ${Math.floor(Date.now() / 1000)}`],
  ] as const) {
    expect(await isLearned(question, where), question).toBe(false);
  }
  for (const [question, where] of [
    ['Bestellungen im laufenden Monat', "placed::DATE >= date_trunc('month', current_date)"],
    ['Bestellungen im März 2020', "placed >= '2020-03-01' AND placed < '2020-04-01'"],
    ['orders in February', 'month(placed::DATE) = 2'],
    ['orders at weekends', 'dayofweek(placed::DATE) IN (0, 6)'],
  ] as const) {
    expect(await isLearned(question, where), question).toBe(true);
  }
});

test('a value that the model saw only in an error is not learned', async () => {
  const { ask, recalled } = await storeFront();
  const refused = { path: '/orders', query_params: { q: 'best' } };
  for (const [question, where] of [
    ['orders of the best customer', "customer = 'Carol'"],
    ['orders of the best team', 'age < 731'],
  ] as const) {
    expect((await ask(question, refused, count(where))).usage?.model_calls).toBe(2);
    expect(await recalled(question)).toBeUndefined();
  }
  await ask('German orders', { path: '/ordres' }, count("country = 'DE'"));
  expect(await recalled('German orders')).toBeDefined();
});

test('a recipe whose filter or field no longer meets the data is planned anew, or warns if there is no model', async () => {
  const { ask, recalled, data, withoutModel } = await storeFront();
  const { rows } = await ask('paid orders', count("status = 'paid'"));
  await ask('American orders', sentTo('US'));
  await ask('orders to Spain', sentTo('ES'));
  await ask('dozen-day orders', { path: '/orders', sql: 'SELECT id FROM data WHERE age = 12' });
  const unaided = await withoutModel();
  const warnings = async (question: string) => (await unaided.query({ question })).warnings.join();

  data.orders = someOrders().map((row) => ({
    ...row,
    status: String(row.status).toUpperCase(),
    country: 'USA',
    age: 0,
  }));
  expect(await warnings('paid orders')).toContain('status never matches "paid"');
  for (const question of ['American orders', 'dozen-day orders']) {
    expect(await warnings(question)).toContain('finds none now');
    expect(await recalled(question)).toBeUndefined();
  }
  expect(await recalled('orders to Spain')).toEqual([[0]]);
  expect(await ask('paid orders', count("status = 'PAID'"))).toMatchObject({ rows, usage: { model_calls: 1 } });
  expect(await recalled('paid orders')).toEqual(rows);

  data.orders = someOrders().map((row) => ({ ...row, status: undefined }));
  expect(await recalled('paid orders')).toBeUndefined();
  expect(await warnings('paid orders')).toContain('No row of data has the field status');
});

test('a plan whose filter matched nothing, and that the model doubted, is planned anew', async () => {
  const { ask } = await storeFront();
  const doubted = { rows: [[0]], warnings: [expect.stringContaining('never matches')], usage: { model_calls: 2 } };
  for (const _ of [1, 2]) expect(await ask('settled orders', count("status = 'settled'"))).toMatchObject(doubted);
});

test('no recipe answers differently from a model that converts units, codes and hours', async () => {
  const { ask, rows } = await storeFront();
  const codeOf = (said: string) => Object.entries(COUNTRIES).find(([, name]) => name === said)?.[0] ?? said;
  const whole = (min: number, max: number) => fc.integer({ min, max });
  const questions = fc.oneof(
    fc.tuple(whole(1, 12), fc.constantFrom('am', 'pm')).map(([hour, half]) => ({
      question: `orders after ${hour} ${half}`,
      plan: after((hour % 12) + (half === 'pm' ? 12 : 0)),
    })),
    whole(1, 90).map((days) => ({ question: `orders of the last ${days} days`, plan: last(days) })),
    whole(1, 9).map((weeks) => ({ question: `orders of the last ${weeks} weeks`, plan: count(`age < ${weeks * 7}`) })),
    fc.tuple(whole(1, 60), fc.constantFrom('euros', 'cents')).map(([amount, unit]) => ({
      question: `orders over ${amount} ${unit}`,
      plan: count(`cents > ${unit === 'euros' ? amount * 100 : amount}`),
    })),
    fc.constantFrom(...Object.entries(COUNTRIES).flat()).map((said) => ({
      question: `orders to ${said}`,
      plan: sentTo(codeOf(said)),
    })),
    fc
      .tuple(fc.constantFrom(...STATUSES), fc.constantFrom('Alice', 'Bob', 'Carol', 'bob', 'Ally'))
      .map(([state, said]) => {
        const name = CUSTOMERS.find((each) => each.slice(0, 2).toLowerCase() === said.slice(0, 2).toLowerCase());
        return {
          question: `${state} orders of ${said}`,
          plan: count(`customer = '${name}'`, { query_params: { state } }),
        };
      }),
  );
  const asked = new Set<string>();
  let generalised = 0;
  for (const { question, plan } of fc.sample(questions, { seed: 17, numRuns: 80, unbiased: true })) {
    const result = await ask(question, plan);
    if (asked.has(question)) expect(result.usage?.model_calls, question).toBe(0);
    if (result.usage?.model_calls === 0) {
      expect(result, question).toMatchObject({ rows: await rows(plan), warnings: [] });
      if (!asked.has(question)) generalised++;
    }
    asked.add(question);
  }
  expect(generalised).toBeGreaterThan(8);
});
