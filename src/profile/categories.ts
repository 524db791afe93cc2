import type { Field } from './fields.ts';
import {
  isPersonalField,
  isPrivateValue,
  isSecretField,
  looksLikePeople,
  namesKind,
  wordsOf,
} from './private-fields.ts';
import { MOST } from './profile.ts';

/** Up to 40 characters in five words, with nothing that could end a line or a comment. */
const SHORT = /^(?=.{1,40}$)\s*(\S+\s+){0,4}\S+\s*$/;
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}`]/u;
const MOST_DIGITS = 4;
const MOST_NUMERIC_CODES = 12;
const FEWEST_USES = 4;
/** From this many values on, a field that does not repeat them is known to be no category. */
const TELLING_USES = 20;
const MEASURE =
  /^(id|count|total|amount|price|cost|fee|fine|qty|quantity|number|num|size|index|position|year|month|day|\w+s)$/;

export interface Surroundings {
  readonly table: string;
  /** The values of the same rows' personal fields, in lower case. */
  readonly people: ReadonlySet<string>;
  /** Whether a text holds a credential. Those that are plain words are not masked in rows. */
  holdsSecret(text: string): boolean;
}

/** `withheld`: its values must never be shown. `unproved`: they may be, but too few rows were read to call it a category. */
export type Verdict =
  | { readonly kind: 'withheld' }
  | { readonly kind: 'category' | 'unproved'; readonly values: readonly (string | number)[] };

const WITHHELD = { kind: 'withheld' } as const;

/** Decides whether a field is a category: its values are few, short, repeated, and neither secrets nor people. */
export function judge(field: Field, { table, people, holdsSecret }: Surroundings): Verdict {
  const { names, siblings, counts } = field;
  if (counts.size > MOST.values || isSecretField(names) || isPersonalField(table, names, siblings)) return WITHHELD;
  const all = [...counts].sort(([, a], [, b]) => b - a).map(([value]) => value);
  const texts = all.filter((value) => typeof value === 'string');
  if (texts.some((text) => isPrivateValue(text) || holdsSecret(text))) return WITHHELD;
  if (looksLikePeople(texts, namesKind(names), people)) return WITHHELD;
  if (texts.length === 0 && !mayBeNumericCodes(field)) return WITHHELD;

  // One long label does not hide the others.
  const values = all.filter(isShort);
  if (values.length < all.length * 0.75) return WITHHELD;
  const uses = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const seenOnce = [...counts.values()].filter((count) => count === 1).length;
  // Free text with a default has one common value, and many that occur once.
  const repeats = uses >= Math.max(FEWEST_USES, 1.5 * counts.size) && seenOnce <= Math.max(3, counts.size / 2);
  if (repeats) return { kind: 'category', values };
  return uses >= TELLING_USES && seenOnce > TELLING_USES / 2 ? WITHHELD : { kind: 'unproved', values };
}

function isShort(value: string | number): boolean {
  const text = String(value);
  if (typeof value === 'number' && !(Number.isInteger(value) && Math.abs(value) < 1000)) return false;
  return SHORT.test(text) && !UNPRINTABLE.test(text) && text.replace(/\D/g, '').length <= MOST_DIGITS;
}

function mayBeNumericCodes({ names, counts }: Field): boolean {
  const isMeasure = MEASURE.test(wordsOf(names.at(-1) ?? '').at(-1) ?? '');
  return counts.size <= MOST_NUMERIC_CODES && (namesKind(names) || (!isMeasure && counts.size > 1));
}
