import type { Json } from '../json.ts';
import type { Plan } from '../plan/schema.ts';
import { mapLeaves } from '../sources/references.ts';
import type { Step } from '../sources/step.ts';
import { REQUEST_FIELDS } from './constants/read-plan.ts';

/** The longest name of a tool or a property that every client accepts. */
const LONGEST = 64;
const LONGEST_RECIPE_NAME = LONGEST - 'r_'.length;
/** Cursor drops a tool whose name and its server's come to more than 60 characters. This leaves 28 for the server. */
export const LONGEST_LEARNED_NAME = 32 - 'r_'.length;

const SIGNS: Readonly<Record<string, string>> = { '<': 'lt', '>': 'gt', '<=': 'lte', '>=': 'gte', '!=': 'ne' };

/** Gives params such as `price<` and `page[n]` names that every client takes, in the plan and in `{param}` placeholders. */
export function withFlatParams(plan: Plan): { plan: Plan; rename: (text: string) => string } {
  const keys = Object.keys(plan.params ?? {});
  const taken = new Set(keys.filter((key) => /^[A-Za-z_]\w{0,63}$/.test(key) && key !== '__proto__'));
  const names = new Map<string, string>();
  for (const key of keys.filter((each) => !taken.has(each))) {
    const flat = unused((identifier(key) || 'param').replace(/^\d/, '_$&'), taken, LONGEST);
    taken.add(flat);
    names.set(key, flat);
  }
  const nameOf = (key: string) => names.get(key) ?? key;
  const inSql = (sql: string) =>
    sql.replace(/'[^']*'|\$(?:"([^"]+)"|([\p{L}\w]+))/gu, (whole, quoted, bare) =>
      names.has(quoted ?? bare) ? `$${nameOf(quoted ?? bare)}` : whole,
    );
  const inValue = (leaf: Json) => (typeof leaf === 'string' && leaf[0] === '$' ? `$${nameOf(leaf.slice(1))}` : leaf);
  const inField = ([field, value]: [string, Json]) => {
    if (REQUEST_FIELDS.includes(field)) return [field, mapLeaves(value, inValue)];
    return [field, (field === 'for_each' || field === 'until') && value ? inSql(String(value)) : value];
  };
  const steps = plan.steps.map((step): Step => Object.fromEntries(Object.entries(step).map(inField)));
  const params = Object.fromEntries(Object.entries(plan.params ?? {}).map(([key, value]) => [nameOf(key), value]));
  return {
    plan: { ...plan, steps, ...(plan.sql && { sql: inSql(plan.sql) }), params },
    rename: (text) => text.replace(/\{([^{}]+)\}/g, (_, key) => `{${nameOf(key)}}`),
  };
}

export function recipeName(wanted: string, taken: ReadonlySet<string>, longest = LONGEST_RECIPE_NAME): string {
  return unused(identifier(wanted).replace(/^r_(?=.)/, '') || 'recipe', taken, longest);
}

function identifier(text: string): string {
  return text
    .replace(/[<>]=?|!=/g, (sign) => ` ${SIGNS[sign]} `)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .split(/[^A-Za-z0-9]+/)
    .filter(Boolean)
    .join('_');
}

function unused(base: string, taken: ReadonlySet<string>, longest: number): string {
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? '' : `_${count}`;
    const name = base.slice(0, longest - suffix.length) + suffix;
    if (!taken.has(name)) return name;
  }
}
