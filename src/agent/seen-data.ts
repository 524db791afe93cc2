import type { Operation } from '../introspect/catalog.ts';
import { callFor } from '../introspect/tables/tables.ts';
import { describeProfiles } from '../profile/describe-profile.ts';
import type { Task } from './types.ts';

/** The profiles' budget, as a share of the one for signatures, to which it is added. */
export const PROFILE_SHARE = 1 / 8;

/** What earlier reads showed of these operations' rows, a line for each table. Empty if there is nothing. */
export function describeSeen(task: Task, operations: readonly Operation[], words: string, tokens: number): string {
  const tables = new Map<string, { name: string; profile: ReturnType<Task['profileOf']> }>();
  for (const operation of operations) {
    const profile = task.profileOf(operation.api, operation.id);
    const catalog = profile && task.catalogs.find(({ config }) => config.name === operation.api);
    if (!catalog) continue;
    const name = callFor(catalog, operation)?.replace(/\(.*/, '') ?? `${operation.api} ${operation.id}`;
    // Of two routes to one table, the list usually knows more than the one that looks up a row.
    const size = (each: typeof profile | undefined) => JSON.stringify([each?.fields, each?.columns]).length;
    if (size(profile) > size(tables.get(name)?.profile)) tables.set(name, { name, profile });
  }
  const named = [...tables.values()];
  return describeProfiles(named, words, tokens)
    .flatMap(({ columns, fields }, at) => {
      const notes = [...(columns.length > 0 ? [`columns ${columns.join(', ')}`] : []), ...fields];
      return notes.length > 0 ? `${named[at]?.name}: ${notes.join('; ')}` : [];
    })
    .join('\n');
}
