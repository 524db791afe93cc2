export const TIERS = [
  'lookup',
  'aggregate',
  'graphql',
  'join',
  'fan-out',
  'cross-api',
  'spelling',
  'tie',
  'follow-up',
  'unanswerable',
] as const;
export type Tier = (typeof TIERS)[number];

export type Cell = string | number | boolean;
type Rows = readonly (readonly Cell[])[];

export interface Question {
  /** A `follow-up` is asked on the handle of the question before it. */
  readonly tier: Tier;
  readonly text: string;
  /** The rows that answer it, computed from the seed data without Sluice. Absent when it has no answer. */
  readonly rows?: Rows;
  /** Other rows that are as right, such as a person's login for their name. */
  readonly alternatives?: readonly Rows[];
  readonly ordered?: boolean;
  /** Never looked at when prompts and errors are improved. */
  readonly heldOut?: boolean;
}

export type Truth = Pick<Question, 'rows' | 'alternatives' | 'ordered'>;
type Groups = readonly (readonly [Cell, number])[];

export const ask = (tier: Tier, text: string, truth: Truth = {}): Question => ({ tier, text, ...truth });
export const row = (...cells: readonly Cell[]): Truth => ({ rows: [cells] });
export const column = (cells: readonly Cell[]): Truth => ({ rows: cells.map((cell) => [cell]) });
export const table = (rows: Rows): Truth => ({ rows });

/** Holds out every third question. `before` is how many questions of the same set come before these. */
export function holdOutThirds(questions: readonly Question[], before = 0): Question[] {
  return questions.map((question, index) => ({ ...question, heldOut: (before + index) % 3 === 2 }));
}

export function holdOutThirdsByTier(questions: readonly Question[]): Question[] {
  return TIERS.flatMap((name) => holdOutThirds(questions.filter(({ tier }) => tier === name)));
}

/** Also accepts the answer with each cell written in one of these other ways. */
export function orWritten(truth: Truth, ...rewrites: ((cell: Cell) => Cell)[]): Truth {
  const { rows = [], alternatives = [] } = truth;
  const rewritten = rewrites.flatMap((rewrite) =>
    [rows, ...alternatives].map((each) => each.map((cells) => cells.map(rewrite))),
  );
  return { ...truth, alternatives: [...alternatives, ...rewritten] };
}

/** For "which has the most" where several do. Every tied key is expected, since naming only one would mislead. */
export function allTied(groups: Groups): Truth {
  const best = Math.max(...groups.map(([, score]) => score));
  const tied = groups.filter(([, score]) => score === best);
  if (tied.length < 2) throw new Error(`No tie among ${groups}`);
  return column(tied.map(([key]) => key));
}

/** For "the top 3" where the last place is shared. Any one of the tied keys is accepted there, and so are all of them. */
export function topWithTie(count: number, groups: Groups): Truth {
  const cutoff = groups.map(([, score]) => score).toSorted((a, b) => b - a)[count - 1] ?? 0;
  const above = groups.filter(([, score]) => score > cutoff).map(([key]) => [key]);
  const tied = groups.filter(([, score]) => score === cutoff).map(([key]) => [key]);
  if (above.length !== count - 1 || tied.length < 2) throw new Error(`No tie for only the last place among ${groups}`);
  return { rows: [...above, ...tied], alternatives: tied.map((last) => [...above, last]) };
}

/** The keys with the highest scores, in order. A tie would allow two right answers, so it is refused. */
export function top(count: number, groups: Groups): Truth {
  const ranked = groups.toSorted((a, b) => b[1] - a[1]).slice(0, count + 1);
  if (new Set(ranked.map(([, score]) => score)).size < ranked.length) throw new Error(`A tie among ${ranked}`);
  return { ...column(ranked.slice(0, count).map(([key]) => key)), ordered: true };
}

export function groupBy<T>(
  items: readonly T[],
  keyOf: (item: T) => Cell,
  score: (group: T[]) => number = (group) => group.length,
): Groups {
  const groups = new Map<Cell, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return Array.from(groups, ([key, group]) => [key, score(group)]);
}

export function sum<K extends string>(items: readonly Record<K, number>[], field: K): number {
  return items.reduce((total, item) => total + item[field], 0);
}

export function mean<K extends string>(items: readonly Record<K, number>[], field: K): number {
  return sum(items, field) / items.length;
}

export function lookUp<T, K extends keyof T>(items: readonly T[], field: K): (value: T[K]) => T {
  const index = new Map(items.map((item) => [item[field], item]));
  return (value) => {
    const item = index.get(value);
    if (!item) throw new Error(`The seed data has no ${String(field)} ${value}`);
    return item;
  };
}
