// Times in words, in the browser's own locale and zone.

/** A format is slow to make, and the first paint needs none. */
function lazily(options: Intl.DateTimeFormatOptions): (time: number) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (time) => {
    format ??= new Intl.DateTimeFormat(undefined, options);
    return format.format(time);
  };
}

export const clockOf = lazily({ timeStyle: "medium" });
export const minuteOf = lazily({ timeStyle: "short" });
export const dayOf = lazily({ weekday: "short", day: "numeric", month: "short" });

export function spanOf(duration: number): string {
  const minutes = Math.round(duration / 60_000);
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}
