import { SluiceError } from '../errors.ts';
import { memoize } from '../memoize.ts';
import { checkPlan } from '../plan/check/check-plan.ts';
import type { CheckContext } from '../plan/check/checked-plan.ts';
import { apisNamedBy } from '../plan/compile/named-apis.ts';
import type { Plan } from '../plan/schema.ts';
import { readPlan } from './constants/read-plan.ts';
import { declaredIn } from './learn/declared-values.ts';
import { sampleParams } from './params.ts';
import { loadedCatalogs, namedApis, type Recipe, type RecipeScope } from './recipe.ts';

/** With neither field the recipe cannot be checked for now, as when one of its APIs is down. */
export interface RecipeCheck {
  readonly checked?: Awaited<ReturnType<typeof checkRecipePlan>>;
  readonly fault?: SluiceError;
}

const CHECK_TIMEOUT = 30_000;
const MOST_CACHED = 64;

const selfContained = new WeakMap<Recipe, Promise<boolean>>();
const cacheOf = memoize((_: Recipe) => new Map<string, Promise<RecipeCheck>>());

/** Checks a recipe against the APIs in scope. The result is cached until one of their catalogs changes. */
export async function checkRecipe(
  recipe: Recipe,
  scope: RecipeScope,
  { writes }: { writes: boolean },
): Promise<RecipeCheck> {
  const { apis } = scope;
  const namesEveryApi = await hasEveryApiInSteps(recipe, scope);
  const needed = namesEveryApi ? namedApis(recipe.plan) : [...apis.keys()];
  const isAnyDown = needed.some((name) => apis.has(name) && !apis.get(name));
  if (namesEveryApi && isAnyDown) return {};

  const cache = cacheOf(recipe);
  const key = needed.map((name) => `${name}=${apis.get(name)?.fingerprint}`).join();
  const cached = cache.get(key);
  if (cached) return cached;
  const pending = Object.keys(recipe.params).filter((name) => recipe.params[name]?.default == null);
  const result = checkRecipePlan({ ...recipe.plan, params: sampleParams(recipe) }, scope, { writes, pending }).then(
    (checked) => ({ checked }),
    (error): RecipeCheck => {
      const fault = SluiceError.from(error);
      if (fault.is('transient')) cache.delete(key);
      return fault.is('transient') || isAnyDown ? {} : { fault };
    },
  );
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(key, result);
  return result;
}

/** Whether the steps alone show which APIs a recipe reads. If not, only a passed check does. */
export function hasEveryApiInSteps(recipe: Recipe, { engine }: RecipeScope): Promise<boolean> {
  const found =
    selfContained.get(recipe) ??
    apisNamedBy(recipe.plan, namedApis(recipe.plan), engine, AbortSignal.timeout(CHECK_TIMEOUT)).then(
      ({ isAll }) => isAll,
    );
  selfContained.set(recipe, found);
  return found;
}

/** Gives the plan as a recipe holds it, with no params and with each step's API named. Rejects if the check fails. */
export async function checkRecipePlan(plan: Plan, scope: RecipeScope, rules: Pick<CheckContext, 'writes' | 'pending'>) {
  const signal = AbortSignal.timeout(CHECK_TIMEOUT);
  const checked = await checkPlan(plan, { ...rules, catalogs: loadedCatalogs(scope), engine: scope.engine, signal });
  const { params: _, ...bare } = checked.plan;
  const declared = await declaredIn(checked, scope.engine, signal);
  const parts = await readPlan({ ...bare, params: plan.params }, scope.engine, declared.pathValues);
  return { plan: bare, apis: checked.apis, writes: checked.writes, declared, parts };
}
