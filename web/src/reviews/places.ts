// From rows of a diff to the place that a note is on, and back.

import type { DiffLine, ReviewNoteView } from "../api/generated";

export type Place = Pick<ReviewNoteView, "path" | "first" | "last" | "old">;

const numberOf = (line: DiffLine, old: boolean) => line[old ? 0 : 1];

/** A note is on one side of a diff: the old one if the lines remove something and add nothing. */
export function placeOf(path: string, lines: DiffLine[]): Place {
  const old = lines.some(([, now]) => now === null) && lines.every(([before]) => before !== null);
  const numbers = lines.flatMap((line) => numberOf(line, old) ?? []);
  return { path, old, first: numbers[0] ?? 0, last: numbers.at(-1) ?? 0 };
}

export function covers({ first, last, old }: Place, line: DiffLine): boolean {
  const number = numberOf(line, old);
  return number !== null && first <= number && number <= last;
}

export const endsAt = (place: Place, line: DiffLine): boolean => numberOf(line, place.old) === place.last;

export function linesOf({ first, last, old }: Place): string {
  return `${old ? "old " : ""}${first === last ? `line ${first}` : `lines ${first}–${last}`}`;
}
