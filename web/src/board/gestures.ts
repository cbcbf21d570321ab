// Moving, resizing and joining items, by pointer and by key.

import { batch } from "@preact/signals";
import type { NodeView } from "../api/generated";
import { type Box, centreOf, contains, type Point, type Size } from "../canvas/geometry";
import { ARROWS } from "../canvas/roving";
import { mayWrite } from "../sharing/rights";
import { announce } from "../ui/Toasts";
import { move, resize } from "./changes";
import { offerLine } from "./LinesDialog";
import { SMALLEST } from "./layout";
import { drawn, held, items, resting, view } from "./state";

const GRID = 10;
const KEY_STEP = 20;
/** A drag shorter than this, in pixels of the screen, is a click. */
const SLIP = 4;

type Grip = "move" | "resize" | "line";

/** What a press takes hold of. A finger on a note's text pans, or a full board could not be panned. */
export function gripAt(event: Event): Grip | null {
  const target = event.target as Element;
  const isFinger = event.type === "touchstart" || (event as PointerEvent).pointerType === "touch";
  if (!mayWrite.peek() || (isFinger && target.closest(".item-text"))) return null;
  return (target.closest<HTMLElement>("[data-grip], button, dialog")?.dataset.grip as Grip) ?? null;
}

export function onPress(item: NodeView, press: PointerEvent): void {
  const [grip, from, port] = [gripAt(press), resting.peek().get(item.id), view.port];
  if (!grip || !from || !port || press.button || !press.isPrimary) return;
  const start = port.under(press);
  const listening = new AbortController();
  let hasMoved = false;

  function follow(event: PointerEvent) {
    hasMoved ||= Math.hypot(event.x - press.x, event.y - press.y) > SLIP;
    if (!hasMoved || !event.isPrimary || !from || !port) return;
    port.isFollowing = false;
    const to = port.under(event);
    const by = { x: to.x - start.x, y: to.y - start.y };
    if (grip === "line") drawn.value = { id: item.id, to, over: itemAt(to, ({ id }) => id !== item.id) };
    else if (grip === "resize")
      held.value = { id: item.id, box: { ...from, ...grown(from, by) }, over: null };
    else {
      const box = { ...from, x: snap(from.x + by.x), y: snap(from.y + by.y) };
      held.value = { id: item.id, box, over: groupFor(item, box) };
    }
  }

  function drop() {
    const [hand, target] = [held.peek(), items.peek().get(drawn.peek()?.over ?? "")];
    if (target) offerLine(item, target);
    else if (hand && grip === "resize") resize(item, hand.box);
    else if (hand) move(item, hand.box, hand.over);
    letGo();
  }

  function letGo() {
    listening.abort();
    held.value = drawn.value = null;
  }

  const { signal } = listening;
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", () => batch(drop), { signal });
  addEventListener("pointercancel", letGo, { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && letGo(), { signal });
}

/** Whether the key was an arrow, which moves the item or, with Shift, resizes it. */
export function onArrow(item: NodeView, { key, shiftKey }: KeyboardEvent): boolean {
  const [arrow, from] = [ARROWS[key], resting.peek().get(item.id)];
  if (!arrow || !from) return false;
  if (view.port) view.port.isFollowing = false;
  const by = { x: arrow.x * KEY_STEP, y: arrow.y * KEY_STEP };
  if (shiftKey) resize(item, grown(from, by));
  else move(item, { x: from.x + by.x, y: from.y + by.y }, item.group);
  const box = resting.peek().get(item.id) ?? from;
  view.port?.reveal(box);
  announce(shiftKey ? `${box.width} by ${box.height}` : `At ${box.x}, ${box.y}`);
  return true;
}

const snap = (length: number) => Math.round(length / GRID) * GRID;

const grown = ({ width, height }: Size, by: Point): Size => ({
  width: Math.max(SMALLEST.width, snap(width + by.x)),
  height: Math.max(SMALLEST.height, snap(height + by.y)),
});

const groupFor = (item: NodeView, box: Box) =>
  item.type === "group" ? null : itemAt(centreOf(box), ({ type }) => type === "group");

/** The topmost item at a point. It is a group only if nothing else is there. */
function itemAt(point: Point, counts: (item: NodeView) => boolean): string | null {
  const spot = { ...point, width: 0, height: 0 };
  const under = [...items.peek().values()].filter(
    (item) => counts(item) && contains(resting.peek().get(item.id) as Box, spot),
  );
  return (under.findLast(({ type }) => type !== "group") ?? under.at(-1))?.id ?? null;
}
