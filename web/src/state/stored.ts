// Choices that outlast a reload. A browser may refuse storage, and then they last as long as the page.

import { type Signal, signal } from "@preact/signals";

type Shelf = "localStorage" | "sessionStorage";

export function recall(key: string, shelf: Shelf = "localStorage"): string | null {
  try {
    return window[shelf].getItem(`longwire.${key}`);
  } catch {
    return null;
  }
}

export function remember(key: string, value: string | null, shelf: Shelf = "localStorage"): void {
  try {
    if (value === null) window[shelf].removeItem(`longwire.${key}`);
    else window[shelf].setItem(`longwire.${key}`, value);
  } catch {
    // It is full or forbidden.
  }
}

/** One of `choices`, at first the first. */
export function storedChoice<const T extends string>(key: string, choices: readonly [T, ...T[]]): Signal<T> {
  const choice = signal(choices.find((each) => each === recall(key)) ?? choices[0]);
  choice.subscribe((value) => remember(key, value));
  return choice;
}
