// A slider over a histogram of activity, with the long quiet stretches marked.

import { computed } from "@preact/signals";
import { clamp } from "../canvas/geometry";
import { historyComplete, media } from "../state";
import { moment } from "../world";
import type { Lull } from "./axis";
import { axis } from "./extent";
import { playing, seek, togglePlay } from "./player";
import { clockOf, dayOf, minuteOf, spanOf } from "./times";

const NOTCHES = 10_000;
const LONG_LULL = 10 * 60_000;
const isNarrow = media("(max-width: 700px)");

/** One stroke for each bar, in a box of 100 by 100. A square root keeps small bursts visible beside large ones. */
const bars = computed(() => {
  const bins = axis.value.histogram(isNarrow.value ? 60 : 120);
  const highest = Math.max(...bins, 4);
  const width = 100 / bins.length;
  const bar = (count: number, index: number) =>
    `M${((index + 0.16) * width).toFixed(2)} 100v${-Math.round(5 + 95 * Math.sqrt(count / highest))}h${(width * 0.68).toFixed(2)}V100z`;
  return bins.map(bar).join("");
});

/** The longest quiet stretches that have room for a label. */
const lulls = computed(() => {
  const { length } = axis.value;
  const room = length * (isNarrow.value ? 0.24 : 0.13);
  const shown: Lull[] = [];
  for (const lull of axis.value.lulls(LONG_LULL)) {
    const taken = [0, length, ...shown.map((each) => each.position)];
    if (taken.every((position) => Math.abs(position - lull.position) > room * 0.8)) shown.push(lull);
  }
  return shown;
});

function seekPosition(position: number): void {
  seek(position >= axis.value.length ? null : axis.value.timeAt(Math.max(0, position)));
}

/** Arrow keys go from event to event, however far apart they are. */
function onKeyDown(event: KeyboardEvent): void {
  const time = moment.value ?? Number.MAX_SAFE_INTEGER;
  if (event.key === "ArrowLeft" || event.key === "ArrowDown") seek(axis.value.before(time) ?? moment.value);
  else if (event.key === "ArrowRight" || event.key === "ArrowUp") seek(axis.value.after(time) ?? null);
  else if (event.key === " ") togglePlay();
  else return;
  event.preventDefault();
}

export function Scrubber() {
  const { length, times } = axis.value;
  const start = () => (times[0] === undefined ? "Nothing has happened yet" : minuteOf(times[0]));
  return (
    <div class="scrubber">
      <Bars />
      <Slider />
      <div class="scrubber-marks faint" aria-hidden="true">
        <span>{historyComplete.value ? start() : "Loading the history…"}</span>
        {lulls.value.map((lull) => (
          <span
            key={lull.position}
            class="scrubber-lull"
            style={{ left: `${(100 * lull.position) / length}%` }}
          >
            {spanOf(lull.duration)} quiet
          </span>
        ))}
        <span>now</span>
      </div>
    </div>
  );
}

function Bars() {
  return (
    <svg class="scrubber-bars" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path d={bars} />
    </svg>
  );
}

function Slider() {
  const time = moment.value;
  const { length } = axis.value;
  const share = time === null || !length ? 1 : clamp(axis.value.positionOf(time) / length, 0, 1);
  return (
    <>
      <div class="scrubber-ahead" style={{ left: `${share * 100}%` }} />
      <input
        type="range"
        aria-label="Moment"
        // A screen reader would otherwise read out every frame of a replay.
        aria-valuetext={
          time === null ? "Live" : playing.value ? "Playing" : `${clockOf(time)}, ${dayOf(time)}`
        }
        max={NOTCHES}
        value={Math.round(share * NOTCHES)}
        disabled={!length}
        onKeyDown={onKeyDown}
        onPointerDown={() => {
          playing.value = false;
        }}
        onInput={(event) => seekPosition((event.currentTarget.valueAsNumber / NOTCHES) * length)}
      />
    </>
  );
}
