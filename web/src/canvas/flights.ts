// The envelopes in the air: live ones by the page's clock, and replayed ones by the timeline's.

import { computed, signal } from "@preact/signals";
import type { HistoryMessage } from "../api/generated";
import { onHistory } from "../state";
import { axis } from "../timeline/extent";
import { playing, speed } from "../timeline/player";
import { moment, stepAt, taskMessages } from "../world";
import { type Leg, legsOf, type Place, placeOf } from "../world/journey";
import { countUntil } from "../world/sorted";

interface Flight extends Leg {
  /** From 0 up to 1. */
  progress: number;
}

export const FLIGHT = 1300;
const MOST = 16;
/** Until this far into its flight, an envelope can change course without a visible jump. */
const EARLY = 0.25;
/** Older news than this is history that came late. It allows for hosts whose clocks differ. */
const FRESH = 60_000;

const legs = computed(() => taskMessages.value.flatMap(legsOf).sort((a, b) => a.time - b.time));

function replayed(time: number): Flight[] {
  const duration = FLIGHT * (playing.value ? speed.value : 1);
  const now = axis.value.positionOf(time);
  const end = countUntil(legs.value, time, (leg) => leg.time);
  const start = countUntil(legs.value, now - duration, (leg) => axis.value.positionOf(leg.time));
  const recent = legs.value.slice(start, end);
  // In a crowd, a fixed sample flies all the way, which is calmer than all of them flying a little.
  const stride = 2 ** Math.ceil(Math.log2(Math.max(1, recent.length / MOST)));
  return recent
    .filter((_, index) => (start + index) % stride === 0)
    .map((leg) => ({ ...leg, progress: (now - axis.value.positionOf(leg.time)) / duration }));
}

export const replayedFlights = computed(() => (moment.value === null ? [] : replayed(moment.value)));

/** A live flight's `time` is that of its take-off, by `performance.now()`. */
export const liveFlights = signal<Leg[]>([]);
/** Where recent messages were last seen. */
const seen = new Map<string, Place>();

function land(takeOff: number): void {
  liveFlights.value = liveFlights.value.filter((flight) => flight.time > takeOff);
}

function launch(message: HistoryMessage): void {
  const step = stepAt(message, null);
  const before = message.steps.slice(0, -1).findLast(placeOf);
  const isNew = !seen.has(message.id) && legsOf(message).length <= 1 && step.status !== "replied";
  const from = seen.get(message.id) ?? (isNew || !before ? "sender" : (placeOf(before) as Place));
  const to = placeOf(step) ?? from;
  seen.delete(message.id);
  seen.set(message.id, to);
  if (seen.size > 1000) seen.delete(seen.keys().next().value as string);
  if (from === to || Date.now() - step.time > FRESH) return;

  const now = performance.now();
  const others = liveFlights.value.filter((flight) => flight.message.id !== message.id);
  const own = liveFlights.value.find((flight) => flight.message.id === message.id);
  if (own && now - own.time < EARLY * FLIGHT) liveFlights.value = [...others, { ...own, to }];
  else if (others.length < MOST) {
    liveFlights.value = [...others, { message, from, to, time: now }];
    setTimeout(() => land(now), FLIGHT);
  }
}

onHistory((arrival) => {
  if (!arrival.live || document.hidden || moment.value !== null) return;
  const ours = arrival.messages
    .slice(-MOST)
    .filter((message) => taskMessages.value.lastIndexOf(message) >= 0);
  for (const message of ours) launch(message);
});
