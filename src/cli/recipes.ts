import type { Config } from '../config/types.ts';
import { stringifyJson } from '../json.ts';
import { type Library, listRecipes, promoteRecipe, removeRecipe, showRecipe } from '../recipes/store/manage.ts';
import { openStore } from '../state/open.ts';
import { type ConfigOptions, openConfig } from './config-file.ts';
import { type Format, printRows } from './output.ts';
import { note, print } from './terminal.ts';

interface RecipeOptions extends ConfigOptions {
  readonly caller?: string;
  readonly as?: string;
}

const COLUMNS = ['name', 'source', 'caller', 'id', 'uses', 'description'] as const;

export async function list(options: ConfigOptions & { format: Format }): Promise<void> {
  const { recipes, problems } = await withLibrary(options, listRecipes);
  note(...problems);
  if (options.format === 'json') return void process.stdout.write(`${stringifyJson(recipes)}\n`);
  const rows = recipes.map((recipe) => COLUMNS.map((column) => recipe[column] ?? null));
  printRows({ columns: COLUMNS, rows }, options.format);
}

export async function show(name: string, options: RecipeOptions): Promise<void> {
  process.stdout.write(await withLibrary(options, (library) => showRecipe(library, { ...options, name })));
}

export async function remove(name: string, options: RecipeOptions): Promise<void> {
  const removed = await withLibrary(options, (library) => removeRecipe(library, { ...options, name }));
  print(`Forgot ${removed.name}, which was learned from ${removed.caller}.`);
}

export async function promote(name: string, options: RecipeOptions): Promise<void> {
  const file = await withLibrary(options, async (library, config) => {
    const [{ SpoolRoot }, { createEngine }] = await Promise.all([
      import('../rows/spool.ts'),
      import('../sql/engine.ts'),
    ]);
    const spool = new SpoolRoot(config.limits.spool_bytes);
    const engine = createEngine({ ...config.sql, workers: 0 }, spool);
    return promoteRecipe(library, { ...options, name }, engine).finally(() => engine.close().then(() => spool.close()));
  });
  print(`Wrote ${file}`);
}

async function withLibrary<T>(
  options: ConfigOptions,
  work: (library: Library, config: Config) => Promise<T>,
): Promise<T> {
  const config = await openConfig(options);
  const store = await openStore(config.state);
  return work({ folder: config.recipes, store }, config).finally(() => store.close());
}
