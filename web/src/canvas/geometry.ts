// Points, sizes and curves.

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(high, Math.max(low, value));

/** 0, 1, … up to but without `count`. */
export const range = (count: number): number[] => Array.from({ length: Math.max(0, count) }, (_, i) => i);

/** The point `share` of the way along a quadratic curve. */
export function along(from: Point, control: Point, to: Point, share: number): Point {
  const [a, b, c] = [(1 - share) ** 2, 2 * share * (1 - share), share ** 2];
  return { x: a * from.x + b * control.x + c * to.x, y: a * from.y + b * control.y + c * to.y };
}

/** The control point of a throw from one place to another. */
export function lob(from: Point, to: Point): Point {
  const distance = Math.hypot(to.x - from.x, to.y - from.y);
  const sway = Math.abs(to.y - from.y) * 0.22;
  return { x: (from.x + to.x) / 2 + sway, y: (from.y + to.y) / 2 - Math.min(150, 30 + distance * 0.25) };
}

export const curve = (from: Point, control: Point, to: Point): string =>
  `M${from.x} ${from.y}Q${control.x} ${control.y} ${to.x} ${to.y}`;

/** The nearest of `others` in `direction`, with a liking for those straight ahead. */
export function nearestToward<T extends Point>(from: Point, direction: Point, others: T[]): T | undefined {
  let best: T | undefined;
  let lowest = Infinity;
  for (const other of others) {
    const [dx, dy] = [other.x - from.x, other.y - from.y];
    const ahead = dx * direction.x + dy * direction.y;
    const cost = ahead + 3 * Math.abs(dx * direction.y - dy * direction.x);
    if (ahead > 1 && cost < lowest) [best, lowest] = [other, cost];
  }
  return best;
}

export const overlaps = (a: Box, b: Box): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export const contains = (a: Box, b: Box): boolean =>
  a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;

export const centreOf = ({ x, y, width, height }: Box): Point => ({ x: x + width / 2, y: y + height / 2 });

/** The smallest box around all of them. */
export function bounds(boxes: readonly Box[]): Box {
  if (!boxes.length) return { x: 0, y: 0, width: 0, height: 0 };
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
