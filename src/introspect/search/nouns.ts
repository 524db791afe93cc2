import { termsOf } from './words.ts';

const IDENTIFIERS = new Set(termsOf('id ids uuid guid sid gid uri uris key slug number name code'));
const FILLERS = new Set(
  termsOf('object response result list item simple simplified full model dto resource json data value'),
);

/** The word that says what kind of thing a name stands for: `order` in `SimpleOrderObject` and in `order_id`. */
export function nounOf(name: string): string | undefined {
  const terms = termsOf(name).filter((term) => !IDENTIFIERS.has(term));
  return terms.findLast((term) => !FILLERS.has(term)) ?? terms.at(-1);
}

/** Whether a stem names a wrapper rather than a kind of thing. */
export function isFiller(stem: string): boolean {
  return FILLERS.has(stem);
}

export function isIdentifier(name: string): boolean {
  return /(?:(?:^|[_-])(?:id|uri|uuid)|[a-z](?:Id|ID|Uri|URI))s?$/.test(name);
}
