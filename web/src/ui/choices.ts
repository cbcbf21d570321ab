// From what a form gives, which is any text, to one of the choices that it offered.

export const oneOf = <T extends string>(choices: readonly T[], given: unknown): T | undefined =>
  choices.find((each) => each === given);

export const keysOf = <T extends string>(table: Record<T, unknown>): T[] => Object.keys(table) as T[];
