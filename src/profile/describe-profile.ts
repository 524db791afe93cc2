import { charsFor, more, mostUseful, USUAL } from '../introspect/describe/detail.ts';
import { termsOf } from '../introspect/search/words.ts';
import { quoteText, sqlName } from '../rows/sql-text.ts';
import { namesKind } from './private-fields.ts';
import { type FieldProfile, MOST, type TableProfile } from './profile.ts';

/** How many of a field's values are shown when not all notes fit. */
const FEWER_VALUES = 8;
const LONGEST_COLUMNS = 700;

/** What is shown of one profile. */
export interface Notes {
  /** Each as `name TYPE`, where the spec declares none. */
  readonly columns: readonly string[];
  /** Such as `status: 'open', 'paid'` or `due: text, DD/MM/YYYY`. */
  readonly fields: readonly string[];
}

/** A profile, and the name of its table as it will be printed. */
export interface NamedProfile {
  readonly name: string;
  readonly profile: TableProfile | undefined;
}

/** Notes on each table, within a budget. What the question mentions is kept first, and then the earlier tables. */
export function describeProfiles(tables: readonly NamedProfile[], question: string, tokens: number): Notes[] {
  const stems = new Set(termsOf(question));
  const mentions = (text: string) => termsOf(text).some((term) => stems.has(term));
  const candidates = tables.flatMap(({ name, profile }, table) => {
    const ofTable = mentions(name.replace(/^[^.]*\./, '')) ? 2 : 0;
    const columns = columnsOf(profile, stems);
    const fields = (profile?.fields ?? []).filter(
      (field) => (field.values || field.form) && !isClutter(field, mentions),
    );
    return [
      ...(columns.length > 0 ? [{ table, columns, texts: [columns.join(', ')], worth: 4 + 2 * ofTable }] : []),
      ...fields.map((field) => ({
        table,
        columns: undefined,
        texts: [MOST.values, FEWER_VALUES].map((count) => describeField(field, count, stems)),
        worth: ofTable + worthOf(field, mentions),
      })),
    ];
  });

  type Candidate = (typeof candidates)[number];
  const ranked = candidates.toSorted((a, b) => b.worth - a.worth);
  const chosen = new Map<Candidate, string>();
  const named = new Set<number>();
  let room = charsFor(tokens);
  // Each note is first tried in its short form. What room is left then goes to the rest of their values.
  for (const form of [-1, 0]) {
    for (const candidate of ranked) {
      const text = candidate.texts.at(form) ?? '';
      const heading = named.has(candidate.table) ? 0 : (tables[candidate.table]?.name.length ?? 0) + 2;
      const cost = heading + costOf(text) - costOf(chosen.get(candidate));
      if (cost > room) continue;
      room -= cost;
      chosen.set(candidate, text);
      named.add(candidate.table);
    }
  }
  return tables.map((_, at) => {
    const own = candidates.filter((candidate) => candidate.table === at && chosen.has(candidate));
    return {
      columns: own.flatMap(({ columns }) => columns ?? []),
      fields: own.flatMap((candidate) => (candidate.columns ? [] : (chosen.get(candidate) ?? []))),
    };
  });
}

/** In characters of plain text. Quotes, digits and capitals take more tokens than their length suggests. */
function costOf(text: string | undefined): number {
  return text === undefined ? 0 : text.length + 2 + 1.75 * (text.match(/[^a-z ]/g)?.length ?? 0);
}

/** Such as `user.visibility: 'public'`, of which a row with embedded objects has many. */
function isClutter({ path, values = [] }: FieldProfile, mentions: (text: string) => boolean): boolean {
  return values.length === 1 && path.includes('.') && !mentions(`${path.split('.').at(-1)} ${values[0]}`);
}

function worthOf({ path, values = [], form }: FieldProfile, mentions: (text: string) => boolean): number {
  const isAsked = values.some((value) => typeof value === 'string' && mentions(value));
  const tellsLittle = values.length === 1 || typeof values[0] === 'number';
  const depth = path.split('.').length - 1;
  const own = form || namesKind([path]) ? 1 : 0;
  return (isAsked ? 4 : 0) + (mentions(path) ? 3 : 0) + own - (tellsLittle ? 1 : 0) - depth / 2;
}

function describeField({ path, values, form }: FieldProfile, most: number, stems: ReadonlySet<string>): string {
  if (!values) return `${path}: ${form}`;
  const all = values.map((value) => ({ name: typeof value === 'string' ? quoteText(value) : String(value) }));
  const shown = mostUseful(all, most, { ...USUAL, stems }).map(({ name }) => name);
  return `${path}: ${[...shown, ...more(all.length - shown.length)].join(', ')}`;
}

function columnsOf(profile: TableProfile | undefined, stems: ReadonlySet<string>): string[] {
  const all = profile?.columns ?? [];
  for (let count = all.length; ; count = Math.floor(count * 0.8)) {
    const shown = mostUseful(all, count, { ...USUAL, stems }).map(({ name, type }) => `${sqlName(name)} ${type}`);
    if (shown.join(', ').length <= LONGEST_COLUMNS) return [...shown, ...more(all.length - count)];
  }
}
