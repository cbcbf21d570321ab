// Playing the past back. Its frames run only while it plays.

import { batch, computed, effect, signal } from "@preact/signals";
import { reducedMotion } from "../state";
import { moment } from "../world";
import { axis } from "./extent";

export const SPEEDS = [0.5, 1, 2, 4, 16, 64, 256];
/** Unless a speed is chosen, it is the lowest at which the whole replay takes no longer than this. */
const COMFORTABLE = 180_000;
/** With reduced motion, a replay moves in steps of this many milliseconds. */
const STEP = 500;

export const playing = signal(false);
export const chosenSpeed = signal<number | null>(null);
export const speed = computed(
  () =>
    chosenSpeed.value ?? SPEEDS.find((each) => each >= 1 && axis.value.length / each <= COMFORTABLE) ?? 256,
);

/** Null is the present. */
export function seek(time: number | null): void {
  moment.value = time;
}

export function togglePlay(): void {
  batch(() => {
    if (playing.value) playing.value = false;
    else if (axis.value.length) {
      const isAtEnd = moment.value === null || axis.value.positionOf(moment.value) >= axis.value.length;
      if (isAtEnd) seek(axis.value.timeAt(0));
      playing.value = true;
    }
  });
}

function advance(elapsed: number): void {
  if (moment.value === null) return;
  const position = axis.value.positionOf(moment.value) + elapsed * speed.value;
  seek(position < axis.value.length ? axis.value.timeAt(position) : null);
}

effect(() => {
  if (moment.value === null) playing.value = false;
});

effect(() => {
  if (!playing.value) return;
  if (reducedMotion.value) {
    const timer = setInterval(() => advance(STEP), STEP);
    return () => clearInterval(timer);
  }
  let last = performance.now();
  let frame = requestAnimationFrame(function step() {
    frame = requestAnimationFrame(step);
    const now = performance.now();
    // A hidden tab gets no frames, and should go on from where it was.
    advance(Math.min(now - last, 250));
    last = now;
  });
  return () => cancelAnimationFrame(frame);
});
