// The board on show: what the daemon last said, with unsaved moves and the current drag applied.

import { computed, signal } from "@preact/signals";
import type { BoardView, LineView, NodeView, PlaceFields } from "../api/generated";
import type { Box, Point } from "../canvas/geometry";
import { layOut } from "./layout";
import type { Viewport } from "./viewport";

export const stored = signal<BoardView | undefined>(undefined);
export const unsaved = signal<ReadonlyMap<string, Partial<PlaceFields>>>(new Map());
/** What is being dragged or resized, and the group that would take it. */
export const held = signal<{ id: string; box: Box; over: string | null } | null>(null);
/** The line that is being drawn, and the item that it would end at. */
export const drawn = signal<{ id: string; to: Point; over: string | null } | null>(null);

/** What the view lends to its controls and dialogs while it is on show. */
export const view: { port?: Viewport; refresh?: () => Promise<void> } = {};

export const isOurs = (item?: NodeView): boolean =>
  item !== undefined && !("other_user" in item && item.other_user);

/** In a shared Task, a line at another person's agent is theirs to draw and remove. */
export const isOurLine = ({ source, target }: LineView): boolean =>
  [source, target].every(({ id }) => isOurs(items.value.get(id)));

export const lines = computed(() => stored.value?.lines ?? []);
export const items = computed<ReadonlyMap<string, NodeView>>(
  () => new Map(stored.value?.items.map((item) => [item.id, { ...item, ...unsaved.value.get(item.id) }])),
);
export const resting = computed<ReadonlyMap<string, Box>>(() =>
  layOut([...items.value.values()], lines.value),
);

/** A group that is dragged takes its members along. */
export const boxes = computed<ReadonlyMap<string, Box>>(() => {
  const [hand, all] = [held.value, resting.value];
  const from = hand && all.get(hand.id);
  if (!from) return all;
  const moved = new Map(all).set(hand.id, hand.box);
  for (const [id, box] of all) {
    if (items.value.get(id)?.group === hand.id)
      moved.set(id, { ...box, x: box.x + hand.box.x - from.x, y: box.y + hand.box.y - from.y });
  }
  return moved;
});
