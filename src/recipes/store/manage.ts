import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readUserFile } from '../../config/yaml.ts';
import { digestText } from '../../digest.ts';
import { SluiceError } from '../../errors.ts';
import type { SqlEngine } from '../../sql/engine-types.ts';
import type { Store } from '../../state/store.ts';
import { didYouMean } from '../../suggest.ts';
import { blameBrokenFile } from '../files/broken-file.ts';
import { shareable, toYaml } from '../files/promote.ts';
import { readFolder } from '../files/read-folder.ts';
import { recipeName } from '../names.ts';
import { namedApis, type RecipeSummary } from '../recipe.ts';
import { announce, deleteLearned, type LearnedRecipe, type Owner, readOwnerRecipes, readOwners } from './records.ts';

/** Where an installation keeps its recipes. */
export interface Library {
  readonly folder: string;
  readonly store: Store;
}

/** A recipe's name, or its id. `caller` tells apart those that several callers have. */
interface Choice {
  readonly name: string;
  readonly caller?: string;
}

/** A line of `sluice recipes list`. */
interface RecipeRow extends Pick<RecipeSummary, 'name' | 'source' | 'description' | 'questions' | 'apis'> {
  readonly file?: string;
  /** These three are for a learned recipe. */
  readonly id?: string;
  readonly caller?: string;
  readonly uses?: number;
}

type OwnedRecipe = { readonly row: RecipeRow; readonly owner: Owner; readonly learned: LearnedRecipe };
type StoredRecipe = OwnedRecipe | { readonly row: RecipeRow; readonly file: string };

/** The folder's recipes and every caller's, for the operator. */
export async function listRecipes(library: Library): Promise<{ recipes: RecipeRow[]; problems: readonly string[] }> {
  const { found, problems } = await findAll(library);
  return { recipes: found.map(({ row }) => row), problems };
}

/** As YAML. A learned recipe is shown with its caller's questions and values. */
export async function showRecipe(library: Library, choice: Choice): Promise<string> {
  const { found, problems } = await findAll(library);
  try {
    const chosen = choose(found, choice);
    return 'file' in chosen ? await readUserFile(chosen.file) : toYaml(chosen.learned.recipe, chosen.row.questions);
  } catch (error) {
    throw await blameBrokenFile(error, choice.name, problems);
  }
}

/** Removes a learned recipe, also from running servers. It never deletes a file. */
export async function removeRecipe(library: Library, choice: Choice): Promise<RecipeRow> {
  const { owner, learned, row } = await chooseLearned(library, choice);
  await deleteLearned(library.store, owner, learned.id);
  await announce(library.store, owner, 'command');
  return row;
}

/** Writes a learned recipe into the folder, without its caller's values, and gives the file's path. */
export async function promoteRecipe(
  library: Library,
  choice: Choice & { readonly as?: string },
  engine: SqlEngine,
): Promise<string> {
  const { learned, owner } = await chooseLearned(library, choice);
  if (owner.space !== undefined) {
    throw new SluiceError(
      'conflict',
      `"${choice.name}" was learned on a target named by headers, which the folder's recipes never serve.`,
    );
  }
  const { recipe, questions } = await shareable(learned, engine);
  const name = recipeName(choice.as ?? recipe.name, new Set());
  const { files } = await readFolder(library.folder);
  const file = files.find((each) => each.recipe.name === name)?.file ?? join(library.folder, `${name}.yaml`);
  await mkdir(library.folder, { recursive: true });
  await writeFile(file, toYaml({ ...recipe, name }, questions), { flag: 'wx' }).catch(
    (cause: NodeJS.ErrnoException) => {
      if (cause.code !== 'EEXIST') throw cause;
      throw new SluiceError('conflict', `${file} already exists. Promote the recipe under another name.`, { cause });
    },
  );
  return file;
}

async function findAll({ folder, store }: Library): Promise<{ found: StoredRecipe[]; problems: readonly string[] }> {
  const { files, problems } = await readFolder(folder);
  const found: StoredRecipe[] = files.map(({ file, questions, recipe: { name, description, plan } }) => ({
    file,
    row: { name, source: 'file', description, questions, apis: namedApis(plan), file },
  }));
  const owners = await readOwners(store);
  for (const owner of owners.sort((a, b) => a.name.localeCompare(b.name))) {
    const { recipes, usage } = await readOwnerRecipes(store, owner);
    for (const learned of [...recipes.values()].sort((a, b) => a.created - b.created)) {
      const { name, description, plan } = learned.recipe;
      const questions = learned.askings.map(({ question }) => question);
      const id = digestText(`${owner.id} ${owner.space} ${learned.id}`).slice(0, 8);
      const uses = usage.get(learned.id)?.uses ?? 1;
      found.push({
        owner,
        learned,
        row: { name, source: 'learned', description, questions, apis: namedApis(plan), id, caller: owner.name, uses },
      });
    }
  }
  return { found, problems };
}

async function chooseLearned(library: Library, choice: Choice): Promise<OwnedRecipe> {
  const { found } = await findAll(library);
  const isOwn = found.some((each) => 'learned' in each && isChosen(each.row, choice));
  const chosen = choose(isOwn ? found.filter((each) => 'learned' in each) : found, choice);
  if ('learned' in chosen) return chosen;
  throw new SluiceError('conflict', `"${chosen.row.name}" is not learned: it is the file ${chosen.file}.`);
}

/** Where a file and a learned recipe have the same name, as after a promotion, this chooses the file. */
function choose(found: readonly StoredRecipe[], choice: Choice): StoredRecipe {
  const [first, ...others] = found.filter(({ row }) => isChosen(row, choice));
  if (!first) {
    const names = found.map(({ row }) => row.name);
    const wanted = `"${choice.name}"${choice.caller ? ` of ${choice.caller}` : ''}`;
    throw new SluiceError('not_found', `There is no recipe ${wanted}.${didYouMean(choice.name, names)}`);
  }
  if ('file' in first || others.length === 0) return first;
  const ids = [first, ...others].map(({ row }) => `${row.id} (${row.caller})`).join(', ');
  throw new SluiceError('conflict', `Several callers have a recipe "${choice.name}". Name one by its id: ${ids}.`);
}

function isChosen(row: RecipeRow, { name, caller }: Choice): boolean {
  return [row.name, `r_${row.name}`, row.id].includes(name) && (caller === undefined || row.caller === caller);
}
