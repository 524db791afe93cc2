import type { SearchEntry } from './entry.ts';
import type { Question } from './question.ts';
import { indexOf } from './word-index.ts';

const MAX_CANDIDATES = 60;
const MAX_SUPPLY_CHAIN = 2;
/** Each hit lowers the weight of the clues that it matches, so that later hits cover the rest of the question. */
const REPEAT_DISCOUNT = 0.2;
/** The bonus for an entry whose required ids are returned by earlier hits. */
const SUPPLIED_BONUS = 0.5;
/** The score's factor for each word of an entry's path that the question lacks. */
const UNMENTIONED = 0.8;
const LIST_OF_MENTIONED = 1.2;
/** The factor for an entry that takes two keys in a row, when the question gives an `owner/name`. */
export const PAIR_GIVEN = 2;
const UNASKED_WRITE = 0.4;
/** Bonuses for an entry that could supply a required id. They are added to its score, where the best hit's is 1. */
const SUPPLY = { any: 0.3, parent: 1, findsName: 1, findsText: 0.2 };
/** The confidence that a text search returns a kind of thing that its spec does not mention. */
const FINDS_ANYTHING = 0.6;

interface ScoredEntry {
  readonly entry: SearchEntry;
  /** How well it matches each of the question's clues. */
  readonly strengths: readonly number[];
  readonly prior: number;
}

/** Entries for a question, best first, each followed by what supplies the ids that it needs. */
export function* rank(question: Question, writes: boolean): Generator<SearchEntry> {
  const scores = scoresOf(question, writes);
  const sorted = Float64Array.from(scores.values()).sort().reverse();
  const [best = 1] = sorted;
  const least = sorted[MAX_CANDIDATES] ?? 0;
  const candidates = new Map<SearchEntry, ScoredEntry>();
  scores.forEach((score, entry) => {
    if (score < least || (score === least && candidates.size >= MAX_CANDIDATES)) return;
    const strengths = question.clues.map(({ matches }) => matches.get(entry) ?? 0);
    candidates.set(entry, { entry, strengths, prior: priorOf(entry, question) });
  });
  let weights = question.clues.map(({ weight }) => weight);
  const taken = new Set<SearchEntry>();
  const supplied = new Map<string, number>();

  function gain({ entry, strengths, prior }: ScoredEntry): number {
    let confidence = entry.needs.length > 0 ? 1 : 0;
    for (const noun of entry.needs) confidence = Math.min(confidence, supplied.get(noun) ?? 0);
    const score = strengths.reduce((sum, strength, at) => sum + strength * (weights[at] ?? 0), 0);
    return prior * (1 + SUPPLIED_BONUS * confidence) * score;
  }

  function supplierFor(entry: SearchEntry, noun: string): SearchEntry | undefined {
    const suppliers = indexOf(entry.catalog).suppliers(noun);
    const lookup = question.namesSomething ? SUPPLY.findsName : SUPPLY.findsText;
    return highest(suppliers.keys(), (supplier) => {
      const { findsByText, needs } = supplier;
      if (needs.includes(noun)) return -Infinity;
      const relevance = (scores.get(supplier) ?? 0) / best;
      const appeal =
        SUPPLY.any + relevance + (findsByText ? lookup : 0) + (isParent(supplier, entry) ? SUPPLY.parent : 0);
      const furtherNeeds = needs.filter((need) => !entry.needs.includes(need)).length;
      const fit = Math.max(suppliers.get(supplier) ?? 0, findsByText ? FINDS_ANYTHING : 0);
      return (priorOf(supplier, question) * fit * appeal) / (1 + furtherNeeds / 2);
    });
  }

  function* take(entry: SearchEntry, depth: number): Generator<SearchEntry> {
    if (taken.has(entry)) return;
    taken.add(entry);
    candidates.delete(entry);
    yield entry;
    for (const [noun, strength] of entry.yields) supplied.set(noun, Math.max(strength, supplied.get(noun) ?? 0));
    // The outermost need comes last, and an `owner/name` in the question meets it.
    const unmet = question.hasPair && entry.takesPair ? entry.needs.slice(0, -1) : entry.needs;
    for (const noun of depth < MAX_SUPPLY_CHAIN ? unmet : []) {
      const supplier = supplierFor(entry, noun);
      if (supplier) yield* take(supplier, depth + 1);
    }
  }

  for (let next = highest(candidates.values(), gain); next; next = highest(candidates.values(), gain)) {
    const { entry, strengths } = next;
    weights = weights.map((weight, at) => weight * (1 - REPEAT_DISCOUNT * (strengths[at] ?? 0)));
    yield* take(entry, 0);
  }
}

function scoresOf(question: Question, writes: boolean): Map<SearchEntry, number> {
  const scores = new Map<SearchEntry, number>();
  for (const { matches, weight } of question.clues) {
    matches.forEach((strength, entry) => {
      if (writes || entry.operation.access === 'read') scores.set(entry, (scores.get(entry) ?? 0) + strength * weight);
    });
  }
  scores.forEach((sum, entry) => {
    scores.set(entry, sum * priorOf(entry, question));
  });
  return scores;
}

/** How likely an entry is to be meant, apart from the words that it matches. */
function priorOf(entry: SearchEntry, { mentions, asks, removes, hasPair }: Question): number {
  const { weight, subject, isList, takesPair, operation } = entry;
  let prior = hasPair && takesPair ? weight * PAIR_GIVEN : weight;
  for (const stem of subject) if (!mentions.has(stem)) prior *= UNMENTIONED;
  if (isList && mentions.has(subject.at(-1) ?? '')) prior *= LIST_OF_MENTIONED;
  const isUnasked =
    operation.access === 'write' && (asks || (!removes && /^(DELETE |delete|remove)/.test(operation.id)));
  return isUnasked ? prior * UNASKED_WRITE : prior;
}

/** Whether the first path is the list above the second, as `/orders` is above `/orders/{id}/lines`. */
function isParent({ path: upper }: SearchEntry, { path: lower }: SearchEntry): boolean {
  return upper !== undefined && (lower ?? '').startsWith(`${upper}/{`);
}

export function highest<T>(options: Iterable<T>, score: (option: T) => number): T | undefined {
  let best: T | undefined;
  let top = -Infinity;
  for (const option of options) {
    const value = score(option);
    if (value <= top) continue;
    best = option;
    top = value;
  }
  return best;
}
