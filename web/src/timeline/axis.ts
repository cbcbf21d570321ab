// The timeline's scale. It is real time, but with every quiet stretch squeezed into a few seconds.

import { countUntil } from "../world/sorted";

/** The most room that the time between two events takes. */
export const LONGEST_GAP = 3000;

export interface Lull {
  position: number;
  duration: number;
}

const itself = (value: number) => value;

export class Axis {
  private readonly positions: number[] = [];

  /** `times` are those of the events, in order. A position is in milliseconds of replay at normal speed. */
  constructor(readonly times: readonly number[] | Float64Array) {
    let position = 0;
    times.forEach((time, index) => {
      position += Math.min(LONGEST_GAP, time - (times[index - 1] ?? time));
      this.positions.push(position);
    });
  }

  /** It goes on a little after the last event, so that the last envelope lands. */
  get length(): number {
    return this.times.length ? (this.positions.at(-1) as number) + LONGEST_GAP / 2 : 0;
  }

  positionOf(time: number): number {
    return Math.min(this.length, convert(time, this.times, this.positions));
  }

  timeAt(position: number): number {
    return convert(position, this.positions, this.times);
  }

  before(time: number): number | undefined {
    return this.times[countUntil(this.times, Math.ceil(time) - 1, itself) - 1];
  }

  after(time: number): number | undefined {
    return this.times[countUntil(this.times, time, itself)];
  }

  /** How many events fall in each of `count` equal parts. */
  histogram(count: number): number[] {
    const bins = new Array<number>(count).fill(0);
    const scale = count / this.length;
    for (const position of this.positions) (bins[Math.floor(position * scale)] as number)++;
    return bins;
  }

  /** The quiet stretches of at least `shortest`, longest first. */
  lulls(shortest: number): Lull[] {
    const found: Lull[] = [];
    this.times.forEach((time, index) => {
      const duration = time - (this.times[index - 1] ?? time);
      if (duration >= shortest)
        found.push({ position: (this.positions[index] as number) - LONGEST_GAP / 2, duration });
    });
    return found.sort((a, b) => b.duration - a.duration);
  }
}

/** From one scale to the other, in a straight line between the marks that they share. */
function convert(value: number, from: ArrayLike<number>, to: ArrayLike<number>): number {
  const index = countUntil(from, value, itself) - 1;
  const [start, end] = [from[index], from[index + 1]];
  if (start === undefined) return to[0] ?? 0;
  const base = to[index] as number;
  const rate = end === undefined ? 1 : ((to[index + 1] as number) - base) / (end - start);
  return base + (value - start) * rate;
}
