import type { Catalog, Operation, OperationOf } from '../catalog.ts';
import type { FieldRoute } from '../graphql/routes.ts';

/** An item of the search index: an operation, or a field below a GraphQL root field. */
export interface SearchEntry {
  readonly catalog: Catalog;
  readonly operation: Operation;
  /** The routes to a GraphQL field, cheapest first, and otherwise empty. `operation` is the first one's root field. */
  readonly routes: readonly FieldRoute[];
  /** For an operation at a URL, its path, which shows what lies below what. */
  readonly path?: string;
  /** The names by which a search can ask for exactly this entry. */
  readonly names: readonly string[];
  readonly text: EntryText;
  /** The word stems of its path or field name. Each one that the question lacks lowers its score. */
  readonly subject: readonly string[];
  readonly isList: boolean;
  /** Whether it declares a way to page, as a list that can be long does. */
  readonly isPaged: boolean;
  /** The stems of the names that the spec has for its rows. */
  readonly kinds: readonly string[];
  /** Whether it takes two keys in a row, which people write as `owner/name`. */
  readonly takesPair: boolean;
  /** Scales its score: below 1 for what is deprecated or far from the root. */
  readonly weight: number;
  /** The kinds of thing whose ids it must be given, each as one stem. */
  readonly needs: readonly string[];
  /** The kinds of thing whose ids it returns, each with a confidence from 0 to 1. */
  readonly yields: ReadonlyMap<string, number>;
  /** Whether it finds things by free text. */
  readonly findsByText: boolean;
}

export interface EntryText {
  /** Its path or field name, and its summary. */
  readonly title: string;
  readonly about: string;
  readonly inputs: string;
  readonly outputs: string;
}

export const ABOUT_CHARS = 300;
export const TEXT_ARGUMENT = /^(q|query|search|search_?(term|text|query|string)|term|keywords?|text)$/i;

/** An operation that a search found. */
export interface SearchMatch<Kind extends Catalog = Catalog> {
  readonly catalog: Kind;
  readonly operation: OperationOf<Kind>;
  /** For GraphQL, the routes from this root field to the fields that matched. */
  readonly routes: readonly FieldRoute[];
  /** Whether the search text gave its name, if only as an ordinary word. */
  readonly isNamed: boolean;
  /** Whether that name cannot have been a keyword. */
  readonly isExact: boolean;
  /** The stems of the text, which decide what is kept when it cannot be shown in full. */
  readonly stems: ReadonlySet<string>;
}
