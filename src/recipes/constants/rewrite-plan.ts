import { exactNumber, isList, type Json, stringifyJson, valueAt, withValueAt } from '../../json.ts';
import type { Plan } from '../../plan/schema.ts';
import { quoteText } from '../../rows/sql-text.ts';
import { literal } from '../../sources/references.ts';
import type { Constant } from './constant.ts';

/** Another value for a constant, or the param that is to stand in its place. */
export type Edit = { readonly constant: Constant } & ({ readonly value: string } | { readonly param: string });

/** A copy of the plan, or of its params, with these constants changed and everything else as it was written. */
export function rewritePlan(plan: Plan, edits: readonly Edit[]): Plan {
  // Editing a text from its end leaves the earlier ranges where they were.
  const ordered = edits.toSorted((a, b) => (b.constant.range?.start ?? 0) - (a.constant.range?.start ?? 0));
  return ordered.reduce<Json>(
    (result, edit) => changeAt(result, edit.constant.keys, (old) => edited(old, edit)),
    plan as Json,
  ) as Plan;
}

function edited(old: Json, edit: Edit): Json {
  const { range, isText, param } = edit.constant;
  if (range) {
    const text = String(old);
    return text.slice(0, range.start) + written(edit, text.slice(range.start, range.end)) + text.slice(range.end);
  }
  if ('param' in edit) return `$${edit.param}`;
  if (!isText) return exactNumber(edit.value);
  return param ? edit.value : literal(edit.value);
}

function written(edit: Edit, old: string): string {
  if ('param' in edit) return `$${edit.param}`;
  const { value, constant } = edit;
  if (constant.range?.syntax === 'url') return encodeURIComponent(value);
  if (constant.range?.syntax === 'graphql') return old.startsWith('"') ? stringifyJson(value) : value;
  // After a minus sign, a negative number with no space before it would start a comment.
  return constant.isText ? quoteText(value) : value.replace(/^-/, ' -');
}

function changeAt(value: Json, [key, ...rest]: readonly string[], change: (old: Json) => Json): Json {
  if (key === undefined) return change(value);
  if (isList(value)) return value.with(Number(key), changeAt(value[Number(key)] ?? null, rest, change));
  return withValueAt(value, [key], changeAt(valueAt(value, [key]) ?? null, rest, change));
}
