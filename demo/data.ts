export const GENRES = ['fiction', 'mystery', 'fantasy', 'science', 'history', 'biography', 'poetry', 'travel'] as const;
export const LOAN_STATUSES = ['active', 'overdue', 'returned'] as const;
export const BRANCHES = ['Central', 'Harbour', 'Hillside', 'Riverside'] as const;
export const LOAN_DAYS = 21;
export const DAY = 86_400_000;

const TIERS = ['BASIC', 'BASIC', 'BASIC', 'STUDENT', 'STUDENT', 'PREMIUM'] as const;
const CITIES = ['Lisbon', 'Lisbon', 'Lisbon', 'Porto', 'Porto', 'Braga', 'Coimbra', 'Évora', 'Faro'];
const COUNTRIES = ['Brazil', 'Canada', 'India', 'Ireland', 'Japan', 'Nigeria', 'Portugal'];
const FIRST_NAMES = words(`Ada Bruno Chiara Dmitri Elif Femi Greta Hiro Inês Jonas Kavya Liam Mei Noor Oscar Priya Quinn
  Rosa Sami Tomás Uma Viktor Wanda Xavier Yara`);
const LAST_NAMES =
  words(`Almeida Berg Costa Diallo Eriksen Fontaine Gupta Haddad Ito Jensen Kowalski Lopes Moreau Nakamura
  O'Brien Petrov Quiroga Rossi Silva Tanaka Usman Vega Weber Young`);
const PEN_NAMES = words('Ashby Blackwood Carrow Delacroix Ellery Fairbank Greaves Holloway Ingram Jessop');
const ADJECTIVES =
  words(`Silent Amber Last Hidden Winter Broken Distant Golden Hollow Restless Paper Northern Burning Quiet
  Crooked Endless Salt Glass Forgotten Iron`);
const NOUNS =
  words(`River Garden Atlas Harbour Orchard Lantern Kingdom Letter Mountain Compass Archive Island Bridge Meadow
  Engine Voyage Mirror Forest Tide Clock Road Tower Feather Archipelago Station`);
const TOPICS = ['Poetry night', 'Book club', 'Story hour', 'Local history talk', 'Writing workshop', 'Author visit'];

export interface Author {
  readonly id: number;
  readonly name: string;
  readonly country: string;
  readonly born: number;
}

export interface Book {
  readonly id: number;
  readonly title: string;
  readonly author_id: number;
  readonly genre: (typeof GENRES)[number];
  readonly year: number;
  readonly pages: number;
  readonly price: number;
}

export interface Review {
  readonly id: number;
  readonly book_id: number;
  readonly member_id: string;
  readonly rating: number;
}

export interface Loan {
  readonly id: number;
  readonly book_id: number;
  readonly member_id: string;
  readonly branch: (typeof BRANCHES)[number];
  readonly borrowed_at: string;
  readonly due_on: string;
  status: (typeof LOAN_STATUSES)[number];
  returned_at: string | null;
  fine: number;
}

export interface Member {
  readonly id: string;
  readonly name: string;
  readonly email: string;
  tier: (typeof TIERS)[number];
  readonly joinedOn: string;
  readonly address: { readonly city: string; readonly postcode: string };
}

export interface LibraryEvent {
  readonly id: string;
  readonly title: string;
  readonly branch: (typeof BRANCHES)[number];
  readonly startsAt: string;
  readonly capacity: number;
  readonly attendeeIds: readonly string[];
}

export interface DemoData {
  readonly authors: readonly Author[];
  readonly books: readonly Book[];
  readonly reviews: readonly Review[];
  /** Oldest first. */
  readonly loans: Loan[];
  readonly members: readonly Member[];
  readonly events: readonly LibraryEvent[];
}

/** The same records on every call, with loans and events dated back from the start of today in UTC. */
export function seedData(): DemoData {
  const random = seededRandom(20_240_229);
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  const pick = <T>(options: readonly T[]) => at(options, between(0, options.length - 1));
  // Stepping by a prime scatters the favourites, so that the most borrowed are not simply the first.
  const favourite = <T>(options: readonly T[]) => at(options, Math.floor(random() ** 2 * options.length) * 37 + 11);
  const today = Math.floor(Date.now() / DAY) * DAY;

  const authors = times(60, (id) => ({
    id,
    name: `${at(FIRST_NAMES, id * 7)} ${at(PEN_NAMES, Math.floor((id - 1) / 6))}`,
    country: pick(COUNTRIES),
    born: between(1920, 1965),
  }));
  const books = times(500, (id) => ({
    id,
    title: `The ${at(ADJECTIVES, id + Math.floor((id - 1) / 100))} ${at(NOUNS, id)}`,
    author_id: favourite(authors).id,
    genre: pick(GENRES),
    year: between(1985, 2024),
    pages: between(64, 920),
    price: between(499, 4999) / 100,
  }));
  const members = times(600, (id) => ({
    id: `M${String(id).padStart(4, '0')}`,
    name: `${at(FIRST_NAMES, id)} ${at(LAST_NAMES, id)}`,
    email: `member${id}@example.org`,
    tier: pick(TIERS),
    joinedOn: isoDate(Date.UTC(2015, 0, between(1, 3000))),
    address: { city: pick(CITIES), postcode: `0${between(1000, 9999)}` },
  }));
  const reviews = times(3000, (id) => ({
    id,
    book_id: favourite(books).id,
    member_id: pick(members).id,
    rating: Math.max(between(1, 5), between(1, 5)),
  }));
  const loans = times(24_000, (id): Loan => {
    const borrowed = today - (24_001 - id) * 2_628_000;
    const due = Math.floor(borrowed / DAY + LOAN_DAYS) * DAY;
    const returned = borrowed + between(2, random() < 0.85 ? LOAN_DAYS : 70) * DAY;
    const isBack = returned < today && random() > 0.01;
    return {
      id,
      book_id: favourite(books).id,
      member_id: favourite(members).id,
      branch: favourite(BRANCHES),
      status: isBack ? 'returned' : due < today ? 'overdue' : 'active',
      borrowed_at: isoInstant(borrowed),
      due_on: isoDate(due),
      returned_at: isBack ? isoInstant(returned) : null,
      fine: fineFor(due, isBack ? returned : today),
    };
  });
  const events = times(36, (id) => {
    const capacity = between(4, 12) * 5;
    return {
      id: `E${id}`,
      title: `${at(TOPICS, id)} ${Math.ceil(id / TOPICS.length)}`,
      branch: pick(BRANCHES),
      startsAt: isoInstant(today + (id * 7 - 200.25) * DAY),
      capacity,
      attendeeIds: [...new Set(times(between(5, capacity), () => pick(members).id))],
    };
  });
  return { authors, books, reviews, loans, members, events };
}

/** A quarter for each whole day late. */
export function fineFor(due: number, returned: number): number {
  return Math.max(0, Math.floor((returned - due) / DAY)) / 4;
}

export function isoDate(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function isoInstant(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

/** The Park-Miller generator. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

function times<T>(count: number, make: (id: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index + 1));
}

function at<T>(options: readonly T[], index: number): T {
  return options[index % options.length] as T;
}

function words(text: string): string[] {
  return text.split(/\s+/);
}
