import type { Caller } from '../caller.ts';
import { digest } from '../digest.ts';
import type { Catalog } from '../introspect/catalog.ts';
import type { Json, JsonObject } from '../json.ts';
import type { Plan } from '../plan/schema.ts';
import type { SqlEngine } from '../sql/engine-types.ts';

export interface Recipe {
  readonly name: string;
  /** May hold `{param}` placeholders. */
  readonly description: string;
  readonly params: Readonly<Record<string, Param>>;
  /** Without `params`. */
  readonly plan: Plan;
}

export const PARAM_TYPES = ['string', 'integer', 'number', 'boolean', 'date', 'array', 'object'] as const;
export type ParamType = (typeof PARAM_TYPES)[number];

export interface Param {
  /** Any value is taken when it is absent. */
  readonly type?: ParamType;
  readonly items?: ParamType;
  readonly description?: string;
  /** Absent for a required param; null for an optional one with no value. */
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly pattern?: string;
}

/** Whose recipes are wanted, and what they are checked against. */
export interface RecipeScope {
  readonly caller: Caller;
  /** The APIs that this caller sees on this endpoint; undefined for one that is loading or down. */
  readonly apis: ReadonlyMap<string, Catalog | undefined>;
  /** Set for an API that the client named in headers. It has its own learned recipes, and none from the folder. */
  readonly space?: string;
  readonly engine: SqlEngine;
  /** The zone in which a question is asked. Absent for UTC. */
  readonly timezone?: string;
}

/** @example (await gateway.recipes()).filter(({ source }) => source === 'learned') */
export interface RecipeSummary {
  readonly name: string;
  readonly description: string;
  /** A plain JSON Schema object with one flat property for each param. */
  readonly input_schema: JsonObject;
  readonly questions: readonly string[];
  readonly apis: readonly string[];
  readonly source: 'file' | 'learned';
  readonly writes: boolean;
  /** Whether it is among the listed `r_<name>` tools. */
  readonly listed: boolean;
  readonly uses: number;
}

/** The same for plans that differ only in their params' values, the order of keys or the layout of their SQL. */
export function planId({ steps, sql }: Plan): string {
  const squeezed = sql?.replace(/('[^']*'|"[^"]*"|--.*\n)|\s+/g, (_, kept) => kept ?? ' ').trim();
  return digest({ steps, sql: squeezed });
}

export function loadedCatalogs({ apis }: RecipeScope): Catalog[] {
  return [...apis.values()].filter((catalog) => catalog !== undefined);
}

export function isInScope(plan: Plan, { apis }: RecipeScope): boolean {
  return namedApis(plan).every((api) => apis.has(api));
}

export function namedApis({ steps }: Plan): string[] {
  return [...new Set(steps.flatMap((step) => step.api ?? []))];
}
