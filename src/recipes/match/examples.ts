import type { Plan } from '../../plan/schema.ts';
import type { NamedEnum } from '../../sources/source.ts';
import { checkRecipe } from '../check-recipe.ts';
import type { PlanParts } from '../constants/constant.ts';
import { readPlan } from '../constants/read-plan.ts';
import { planWith } from '../params.ts';
import type { RecipeScope } from '../recipe.ts';
import type { AskedQuestion, LearnedRecipe } from '../store/records.ts';
import type { Token } from './tokens.ts';

/** A question that was asked before. */
export interface Asked {
  readonly learned: LearnedRecipe;
  readonly asking: AskedQuestion;
  readonly tokens: readonly Token[];
}

/** The same, with the plan that the model gave it. */
export interface Example extends Asked, PlanParts {
  readonly plan: Plan;
  readonly enums: readonly NamedEnum[];
}

const read = new WeakMap<AskedQuestion, { readonly basis: object; readonly example: Example }>();

/** Undefined if the recipe does not pass the plan check just now. */
export async function exampleOf(asked: Asked, scope: RecipeScope): Promise<Example | undefined> {
  const { learned, asking } = asked;
  const { checked } = await checkRecipe(learned.recipe, scope, { writes: false });
  if (!checked) return undefined;
  const known = read.get(asking);
  if (known?.basis === checked) return { ...known.example, learned };
  const plan = planWith(learned.recipe, asking.values);
  const { pathValues, named: enums } = checked.declared;
  const example = { ...asked, ...(await readPlan(plan, scope.engine, pathValues)), plan, enums };
  read.set(asking, { basis: checked, example });
  return example;
}
