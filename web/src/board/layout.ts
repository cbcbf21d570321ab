// Where everything is: where it was put, or else in columns that follow the lines.

import type { LineView, NodeView } from "../api/generated";
import { type Box, bounds, centreOf, overlaps, type Point, type Size } from "../canvas/geometry";

const SIZES = new Map<string, Size>([
  ["note", { width: 260, height: 180 }],
  ["group", { width: 300, height: 160 }],
]);
export const usualSize = (type: string): Size => SIZES.get(type) ?? { width: 220, height: 80 };
export const SMALLEST: Size = { width: 180, height: 80 };
/** Where a group's members begin: under its title. */
const INSIDE: Point = { x: 20, y: 50 };

const GAP = 30;
const COLUMN_GAP = 90;
/** The space left in a column for the lines that pass through it. */
const PASSAGE = 80;

type Boxes = Map<string, Box>;
type Edge = readonly [from: string, to: string];

export const sizeOf = ({ type, width, height }: NodeView): Size => ({
  width: Math.max(SMALLEST.width, width ?? usualSize(type).width),
  height: Math.max(SMALLEST.height, height ?? usualSize(type).height),
});

/** Each item's box on the board. A group grows to hold its members. */
export function layOut(items: readonly NodeView[], lines: readonly LineView[]): Boxes {
  const sizes = new Map(items.map((item) => [item.id, sizeOf(item)]));
  const edges = lines.map(({ source, target }): Edge => [source.id, target.id]);
  const groups = new Map<string, Boxes>();
  for (const group of items.filter(({ type }) => type === "group")) {
    const members = items.filter((item) => item.group === group.id && item.type !== "group");
    const inner = place(members, sizes, edges, INSIDE);
    const [all, least] = [bounds([...inner.values()]), sizeOf(group)];
    sizes.set(group.id, {
      width: Math.max(least.width, all.x + all.width + INSIDE.x),
      height: Math.max(least.height, all.y + all.height + INSIDE.x),
    });
    groups.set(group.id, inner);
  }
  const homes = new Map([...groups].flatMap(([group, inner]) => [...inner.keys()].map((id) => [id, group])));
  const lifted = edges.map(([from, to]): Edge => [homes.get(from) ?? from, homes.get(to) ?? to]);
  const outer = items.filter(({ id }) => !homes.has(id));
  const boxes = place(outer, sizes, lifted, null);
  for (const [group, inner] of groups) paste(boxes, inner, boxes.get(group) as Box);
  return boxes;
}

/** The place for something new that is nearest to `centre` and covers nothing. */
export function freeCorner(taken: readonly Box[], { width, height }: Size, centre: Point): Point {
  const ideal = { x: Math.round(centre.x - width / 2), y: Math.round(centre.y - height / 2) };
  const beside = taken.flatMap((box) => [
    { x: box.x + box.width + GAP, y: box.y },
    { x: box.x, y: box.y + box.height + GAP },
    { x: box.x - width - GAP, y: box.y },
    { x: box.x, y: box.y - height - GAP },
  ]);
  const distance = ({ x, y }: Point) => Math.hypot(x - ideal.x, y - ideal.y);
  const isFree = (corner: Point) => !taken.some((box) => overlaps(box, { ...corner, width, height }));
  return [ideal, ...beside].sort((a, b) => distance(a) - distance(b)).find(isFree) ?? ideal;
}

/** Items with no place go beside one that they have a line with, or else below. None goes above or left of `limit`. */
function place(items: NodeView[], sizes: Map<string, Size>, edges: Edge[], limit: Point | null): Boxes {
  const [boxes, loose] = [new Map<string, Box>(), new Map<string, Size>()];
  const least = limit ?? { x: -Infinity, y: -Infinity };
  for (const { id, x, y } of items) {
    const size = sizes.get(id) as Size;
    if (x === null || y === null) loose.set(id, size);
    else boxes.set(id, { x: Math.max(least.x, x), y: Math.max(least.y, y), ...size });
  }
  if (!limit) attach(boxes, loose, edges);
  const placed = bounds([...boxes.values()]);
  const corner = boxes.size ? { x: placed.x, y: placed.y + placed.height + GAP } : limit;
  const among = edges.filter(([from, to]) => from !== to && loose.has(from) && loose.has(to));
  const blocks = clusters([...loose.keys()], among).map((ids) => inColumns(ids, loose, among));
  paste(boxes, inRows(blocks), corner ?? { x: 0, y: 0 });
  return boxes;
}

/** Moves from `loose` to `boxes` all that lines lead to from there: a source to the left, a target to the right. */
function attach(boxes: Boxes, loose: Map<string, Size>, edges: Edge[]): void {
  // The loop also visits what it adds.
  for (const [id, box] of boxes) {
    for (const [from, to] of edges.filter((edge) => edge.includes(id))) {
      const [other, side] = from === id ? [to, 1] : [from, -1];
      const size = loose.get(other);
      if (!size) continue;
      const { x, y } = centreOf(box);
      const beside = { x: x + side * ((box.width + size.width) / 2 + COLUMN_GAP), y };
      boxes.set(other, { ...freeCorner([...boxes.values()], size, beside), ...size });
      loose.delete(other);
    }
  }
}

/** The sets of items that lines join, directly or not, largest first. */
function clusters(ids: string[], edges: Edge[]): string[][] {
  const of = new Map(ids.map((id) => [id, [id]]));
  for (const [from, to] of edges) {
    const [ours, theirs] = [of.get(from) ?? [], of.get(to) ?? []];
    if (ours === theirs) continue;
    ours.push(...theirs);
    for (const id of theirs) of.set(id, ours);
  }
  return [...new Set(of.values())].sort((a, b) => b.length - a.length);
}

/** Each item stands left of its lines' targets, as far as cycles allow, and level with them if it can. */
function inColumns(ids: string[], sizes: Map<string, Size>, edges: Edge[]): Boxes {
  const targetsOf = (id: string) => edges.filter(([from]) => from === id).map(([, to]) => to);
  const depths = new Map<string, number>();
  function depthOf(id: string): number {
    if (!depths.has(id)) {
      depths.set(id, -1);
      depths.set(id, Math.max(-1, ...targetsOf(id).map(depthOf)) + 1);
    }
    return depths.get(id) as number;
  }

  const boxes: Boxes = new Map();
  const levelOf = (targets: string[]) =>
    mean(targets.flatMap((id) => boxes.get(id) ?? []).map((box) => centreOf(box).y));
  const deepest = Math.max(...ids.map(depthOf));
  for (let [depth, right] = [0, 0]; depth <= deepest; depth++) {
    const passing = new Set(
      edges.filter(([a, b]) => depthOf(a) > depth && depthOf(b) < depth).map(([, b]) => b),
    );
    const column = [
      ...ids.filter((id) => depthOf(id) === depth).map((id) => ({ id, level: levelOf(targetsOf(id)) })),
      ...[...passing].map((target) => ({ id: "", level: levelOf([target]) })),
    ].sort((a, b) => a.level - b.level);
    const heights = column.map(({ id }) => (sizes.get(id)?.height ?? PASSAGE) + GAP);
    let y = mean(column.map(({ level }) => level)) - (mean(heights) * heights.length - GAP) / 2;
    for (const [at, { id }] of column.entries()) {
      const size = sizes.get(id);
      if (size) boxes.set(id, { x: right - size.width, y: Math.round(y), ...size });
      y += heights[at] as number;
    }
    right = bounds([...boxes.values()]).x - COLUMN_GAP;
  }
  return boxes;
}

const mean = (all: number[]) => all.reduce((sum, each) => sum + each, 0) / (all.length || 1);

/** Blocks fill rows as words do, on a page that is somewhat wider than it is tall. */
function inRows(blocks: Boxes[]): Boxes {
  const sized = blocks.map((block) => ({ block, ...bounds([...block.values()]) }));
  const area = sized.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const page = Math.max(Math.sqrt(area * 1.8), ...sized.map(({ width }) => width));
  const boxes: Boxes = new Map();
  let [x, y, bottom] = [0, 0, 0];
  for (const { block, x: left, y: top, width, height } of sized) {
    if (x + width > page) [x, y] = [0, bottom + GAP];
    paste(boxes, block, { x: x - left, y: y - top });
    x += width + GAP;
    bottom = Math.max(bottom, y + height);
  }
  return boxes;
}

function paste(onto: Boxes, boxes: Boxes, corner: Point): void {
  for (const [id, box] of boxes) onto.set(id, { ...box, x: corner.x + box.x, y: corner.y + box.y });
}
