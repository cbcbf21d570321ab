// The bar under the views: replay, scrub, and back to the present.

import "./timeline.css";
import { computed } from "@preact/signals";
import { Pause, Play, Radio } from "lucide-preact";
import { historyComplete } from "../state";
import { moment } from "../world";
import { axis } from "./extent";
import { chosenSpeed, playing, SPEEDS, seek, speed, togglePlay } from "./player";
import { Scrubber } from "./Scrubber";
import { clockOf, dayOf } from "./times";

const isLive = computed(() => moment.value === null);
const isEmpty = computed(() => axis.value.length === 0);

export function Timeline() {
  const Icon = playing.value ? Pause : Play;
  const action = playing.value ? "Pause" : "Play";
  return (
    <section
      class="timeline"
      aria-label="Timeline"
      aria-busy={!historyComplete.value}
      data-live={isLive.value}
    >
      <button
        type="button"
        class="button primary timeline-play"
        aria-label={action}
        title={action}
        disabled={isEmpty.value}
        onClick={togglePlay}
      >
        <Icon class="icon" size={15} fill="currentColor" />
      </button>
      <Clock />
      <Scrubber />
      <select
        class="button timeline-speed"
        aria-label="Speed"
        title="Speed"
        value={speed.value}
        onChange={(event) => {
          chosenSpeed.value = Number(event.currentTarget.value);
        }}
      >
        {SPEEDS.map((each) => (
          <option key={each} value={each}>
            {each}×
          </option>
        ))}
      </select>
      <button
        type="button"
        class="button timeline-follow"
        aria-pressed={isLive.value}
        onClick={() => seek(isLive.value && !isEmpty.value ? axis.value.timeAt(axis.value.length) : null)}
      >
        <Radio class="icon" size={15} />
        Follow live
      </button>
    </section>
  );
}

function Clock() {
  const time = moment.value;
  if (time === null) {
    return (
      <p class="timeline-clock">
        <b>Now</b>
        <span class="faint">Live</span>
      </p>
    );
  }
  return (
    <time class="timeline-clock" dateTime={new Date(time).toISOString()}>
      <b>{clockOf(time)}</b>
      <span class="faint">{dayOf(time)}</span>
    </time>
  );
}
