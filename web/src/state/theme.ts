// Light or dark, and how much may move.

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { storedChoice } from "./stored";

export function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => {
    matches.value = list.matches;
  });
  return matches;
}

const systemIsDark = media("(prefers-color-scheme: dark)");

export const reducedMotion = media("(prefers-reduced-motion: reduce)");
export const themeChoice = storedChoice("theme", ["system", "light", "dark"]);
export const theme = computed(() => {
  if (themeChoice.value !== "system") return themeChoice.value;
  return systemIsDark.value ? "dark" : "light";
});

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
