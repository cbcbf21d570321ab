// Many things that are one stop for Tab, with the arrow keys moving among them. Each has `data-rove`.

import { nearestToward, type Point } from "./geometry";

export const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

type Item = HTMLElement | SVGElement;

const itemsOf = (root: Element, group: string) => [...root.querySelectorAll<Item>(`[data-rove="${group}"]`)];

function centreOf(item: Item) {
  const { x, y, width, height } = item.getBoundingClientRect();
  return { item, x: x + width / 2, y: y + height / 2 };
}

/** Agents are found by where they are. Edges cross each other, so they go in order. */
export function neighbour(root: Element, item: Item, key: string): Item | undefined {
  const items = itemsOf(root, item.dataset.rove ?? "");
  if (key === "Home" || key === "End") return items.at(key === "Home" ? 0 : -1);
  const direction = ARROWS[key];
  if (!direction) return undefined;
  if (item.dataset.rove === "edge")
    return items.at((items.indexOf(item) + direction.x + direction.y) % items.length);
  return nearestToward(centreOf(item), direction, items.map(centreOf))?.item;
}

/** Makes `item` the stop of its group. */
function makeStop(root: Element, item: Item): void {
  const old = root.querySelector<Item>(`[data-rove="${item.dataset.rove}"][tabindex="0"]`);
  if (old) old.tabIndex = -1;
  item.tabIndex = 0;
}

/** Gives a stop to each group that has lost its own. It is enough to do so as Tab is pressed. */
export function ensureStops(root: Element): void {
  for (const group of ["agent", "edge"]) {
    const items = itemsOf(root, group);
    const selected = items.find((item) => item.getAttribute("aria-pressed") === "true");
    const stop =
      items.find((item) => item === document.activeElement) ??
      selected ??
      items.find((item) => item.tabIndex === 0) ??
      items[0];
    if (stop) makeStop(root, stop);
  }
}
