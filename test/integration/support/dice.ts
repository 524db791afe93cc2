import { seededRandom } from '../../../demo/data.ts';

/** Random choices that are the same on every run. */
export function dice(seed: number) {
  const random = seededRandom(seed);
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  return {
    between,
    chance: (probability: number) => random() < probability,
    pick: <T>(options: readonly T[]) => options[between(0, options.length - 1)] as T,
  };
}
