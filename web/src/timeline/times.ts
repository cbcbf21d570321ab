// Times in words, in the browser's own locale and zone.

export const clockOf = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" }).format;
export const minuteOf = new Intl.DateTimeFormat(undefined, { timeStyle: "short" }).format;
export const dayOf = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short" })
  .format;

export function spanOf(duration: number): string {
  const minutes = Math.round(duration / 60_000);
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}
