// Choices that outlast a reload. A browser may refuse storage, and then they last as long as the page.

import { type Signal, signal } from "@preact/signals";

type StorageArea = "localStorage" | "sessionStorage";

export function recall(key: string, area: StorageArea = "localStorage"): string | null {
  try {
    return window[area].getItem(`longwire.${key}`);
  } catch {
    return null;
  }
}

export function remember(key: string, value: string | null, area: StorageArea = "localStorage"): void {
  try {
    if (value === null) window[area].removeItem(`longwire.${key}`);
    else window[area].setItem(`longwire.${key}`, value);
  } catch {
    // It is full or forbidden.
  }
}

/** A stored signal that holds one of `choices`. The first is the default. */
export function storedChoice<const T extends string>(key: string, choices: readonly [T, ...T[]]): Signal<T> {
  const choice = signal(choices.find((each) => each === recall(key)) ?? choices[0]);
  choice.subscribe((value) => remember(key, value));
  return choice;
}
