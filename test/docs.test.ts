import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startDemo } from '../demo/start.ts';
import { parseConfig } from '../src/config/load.ts';
import { RULES } from '../src/paging/end-of-list.ts';
import { scratchDir, startSluice } from './support/mcp.ts';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const API_KEYS = ['allow', 'hide', 'operations', 'dates', 'types', 'auth', 'examples'];
const ONE_API = { openapi: 'https://shop.example/openapi.json' };

const examples = PAGES.flatMap((page) =>
  [...readFileSync(page, 'utf8').matchAll(/^```ya?ml\n(.*?)^```/gms)].map(([, text = ''], at) => ({
    title: `${page}, example ${at + 1}`,
    text,
    value: parse(text),
  })),
);
const isPlan = ({ value }: (typeof examples)[number]) =>
  typeof value.sql === 'string' || ['steps', 'path', 'query'].some((key) => key in value);

test.each(examples.filter((example) => !isPlan(example)))('$title loads as config', async ({ text, value }) => {
  const isPartOfApi = Object.keys(value).every((key) => API_KEYS.includes(key));
  const config = isPartOfApi ? { apis: { shop: { ...ONE_API, ...value } } } : { apis: { shop: ONE_API }, ...value };
  const env = Object.fromEntries(
    [...text.matchAll(/\$\{(\w+)/g)].map(([, name]) => [name, `value-of-${name}-0123456789`]),
  );
  expect(Object.keys(parseConfig(config, await scratchDir(), env).apis)).toEqual(Object.keys(config.apis));
});

test.each(examples.filter(isPlan))('$title runs on the demo', async ({ text, value }) => {
  const demo = await startDemo();
  onTestFinished(() => demo.close());
  const dir = await scratchDir();
  await mkdir(join(dir, 'recipes'));
  await writeFile(join(dir, 'recipes/example.yaml'), text);
  const apis = { library: { openapi: `${demo.libraryUrl}/openapi.json` }, members: { graphql: demo.membersUrl } };
  const { gateway } = await startSluice({ apis }, { dir });
  expect(await gateway.recipeProblems()).toEqual([]);
  const result = await gateway.execute(
    'questions' in value ? { recipe: 'example', params: { member_id: 'M0042', status: 'returned' } } : value,
  );
  expect(result.complete).toBe(true);
  expect(result.rows.length).toBeGreaterThan(0);
});

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const links = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page;
    if (!existsSync(file)) return true;
    const headings = anchor ? [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)] : [];
    return (
      anchor &&
      !headings.some(
        ([, title = '']) =>
          title
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-') === anchor,
      )
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

const SOURCE_PATH = /(?<![\w./-])(?:src|test|console|demo|bench|eval|otel|schemas|scripts)\/[\w./-]*(?<!\.)/g;

test('every source path that the docs name exists', () => {
  const named = PAGES.flatMap((page) =>
    (readFileSync(page, 'utf8').match(SOURCE_PATH) ?? []).map((path) => ({ page, path })),
  );
  expect(named).toContainEqual({ page: 'docs/architecture.md', path: 'src/gateway/query.ts' });
  expect(named.filter(({ path }) => !existsSync(path))).toEqual([]);
});

test('the rules that end a list are those of the code, in its order', () => {
  const [, table = ''] = /^\| Rule \| Evidence.*?\n(.*?)\n\n/ms.exec(readFileSync('docs/plans.md', 'utf8')) ?? [];
  expect([...table.matchAll(/^\| `(\w+)`/gm)].map(([, name]) => name)).toEqual(RULES.map(({ name }) => name));
});
