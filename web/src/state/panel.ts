// Which panel is beside the view or, on a phone, in its place.

import { computed, signal } from "@preact/signals";
import { selection } from "./place";
import { media } from "./theme";

/** `agents` is for a phone: on a wider screen the tree is always there. */
export type Panel = "agents" | "needs" | "hosts" | "devices";

/** The same width is in shell/shell.css. */
export const isNarrow = media("(max-width: 959px)");
export const panel = signal<Panel | null>(null);

/** What the right-hand side shows. Details cover a panel until they are closed. */
export const side = computed(() => {
  if (selection.value) return "details";
  return panel.value === "agents" ? null : panel.value;
});

export function showPanel(next: Panel | null): void {
  selection.value = null;
  panel.value = next;
}
