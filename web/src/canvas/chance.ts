// Variety that is the same on every visit and every host.

/** A number from 0 up to 1 that depends only on `seed`. */
export function chance(seed: string): number {
  let hash = 2166136261;
  for (let i = 0; i < seed.length; i++) hash = Math.imul(hash ^ seed.charCodeAt(i), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 2246822507);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}

export const pick = <T>(choices: readonly T[], seed: string): T =>
  choices[Math.floor(chance(seed) * choices.length)] as T;
