// From rows of a diff to the place that a note is on, and back.

/** Its number in the old file and in the new, and its text after its +, - or space. */
export type Line = [old: number | null, now: number | null, text: string];

export interface Place {
  path: string;
  first: number;
  last: number;
  /** The numbers are the old file's. */
  old: boolean;
}

const numberOf = (line: Line, old: boolean) => line[old ? 0 : 1];

/** A note is on one side of a diff: the old one if the lines remove something and add nothing. */
export function placeOf(path: string, lines: Line[]): Place {
  const old = lines.some(([, now]) => now === null) && lines.every(([before]) => before !== null);
  const numbers = lines.flatMap((line) => numberOf(line, old) ?? []);
  return { path, old, first: numbers[0] ?? 0, last: numbers.at(-1) ?? 0 };
}

export function covers({ first, last, old }: Place, line: Line): boolean {
  const number = numberOf(line, old);
  return number !== null && first <= number && number <= last;
}

export const endsAt = (place: Place, line: Line): boolean => numberOf(line, place.old) === place.last;

export function linesOf({ first, last, old }: Place): string {
  return `${old ? "old " : ""}${first === last ? `line ${first}` : `lines ${first}–${last}`}`;
}
