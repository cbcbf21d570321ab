// Changing the board. A move shows at once, and is saved after those before it.

import type { NodeName, NodeView, PlaceFields } from "../api/generated";
import { describe, run } from "../api/operations";
import type { Box, Point, Size } from "../canvas/geometry";
import { task } from "../state";
import { toast } from "../ui/Toasts";
import { freeCorner, layOut, usualSize } from "./layout";
import { isOurs, items, lines, resting, unsaved, view } from "./state";

export type Corners = ReadonlyMap<string, Point>;

let saving: Promise<unknown> = Promise.resolve();
const lastWishes = new Map<string, Partial<PlaceFields>>();

export const complain = (error: unknown) => toast(describe(error), "problem");

export function move(item: NodeView, corner: Point, group: string | null): void {
  pin();
  const home = group ? resting.peek().get(group) : undefined;
  change(item.id, { ...whole(home ? { x: corner.x - home.x, y: corner.y - home.y } : corner), group });
}

export function resize(item: NodeView, { width, height }: Size): void {
  pin();
  change(item.id, { width: Math.round(width), height: Math.round(height) });
}

/** The item goes under the group's other members. One that leaves its group goes beside it. */
export function regroup(item: NodeView, group: string | null): void {
  pin();
  const box = resting.peek().get(item.id);
  if (group) change(item.id, { group, x: null, y: null });
  else if (box) move(item, freeCorner([...resting.peek().values()], box, box), null);
}

/** Lays the board out afresh. Returns where everything was, so that `put` can undo it. */
export function arrange(): Corners {
  const all = [...items.peek().values()];
  const before = cornersOf(all, resting.peek());
  const loose = all.map((item) => (isOurs(item) ? { ...item, x: null, y: null } : item));
  put(cornersOf(all, layOut(loose, lines.peek())));
  return before;
}

export function put(corners: Corners): void {
  const present = new Map([...corners].filter(([id]) => isOurs(items.peek().get(id))));
  const args = { task: task.peek(), put: [...present].map(([id, { x, y }]) => `${id}=${x},${y}`) };
  if (present.size) save(present, () => run("board_arrange", args));
}

/** Puts what `create` makes near the middle of the window. */
export async function add(type: string, create: () => Promise<{ result: { id: string } }>): Promise<void> {
  pin();
  const [here, centre] = [task.peek(), view.port?.centre ?? { x: 0, y: 0 }];
  const corner = whole(freeCorner([...resting.peek().values()], usualSize(type), centre));
  const { id } = (await create()).result;
  if (task.peek() !== here) return;
  change(id, { ...corner, group: null });
  if (!view.port?.isFollowing) view.port?.reveal({ ...corner, ...usualSize(type) });
}

export async function connect(source: NodeName, target: NodeName, { remove = false } = {}): Promise<void> {
  pin();
  await run("board_connect", { task: task.peek(), source: source.id, target: target.id, remove });
}

/** An item with no stored place would shift with each change, so this stores where it is shown. */
function pin(): void {
  const loose = [...items.peek().values()].filter(({ x }) => x === null);
  put(cornersOf(loose, resting.peek()));
}

function cornersOf(some: NodeView[], boxes: ReadonlyMap<string, Box>): Corners {
  return new Map(
    some.map(({ id, group }) => {
      const [box, home] = [boxes.get(id) as Box, boxes.get(group ?? "")];
      return [id, whole({ x: box.x - (home?.x ?? 0), y: box.y - (home?.y ?? 0) })];
    }),
  );
}

const whole = ({ x, y }: Point): Point => ({ x: Math.round(x), y: Math.round(y) });

function change(id: string, wish: Partial<PlaceFields>): void {
  const here = task.peek();
  const spot = { ...unsaved.peek().get(id), ...wish };
  const { x, y, width, height, group } = spot;
  lastWishes.set(id, spot);
  save(new Map([[id, spot]]), async () => {
    // A key that is held down makes many moves, and the last says it all.
    if (lastWishes.get(id) !== spot) return;
    await run("board_place", {
      task: here,
      name: id,
      at: typeof x === "number" ? `${x},${y}` : undefined,
      size: width ? `${width},${height}` : undefined,
      group: group ?? undefined,
      no_group: group === null,
    });
  });
}

function save(spots: ReadonlyMap<string, Partial<PlaceFields>>, send: () => Promise<unknown>): void {
  const shown = [...spots].map(([id, spot]) => [id, { ...unsaved.peek().get(id), ...spot }] as const);
  unsaved.value = new Map([...unsaved.peek(), ...shown]);
  saving = saving.then(send).catch(complain);
  void saving.then(view.refresh).then(() => {
    const saved = new Set<Partial<PlaceFields>>(shown.map(([, spot]) => spot));
    unsaved.value = new Map([...unsaved.peek()].filter(([, spot]) => !saved.has(spot)));
  });
}
