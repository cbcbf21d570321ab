// The envelopes in the air: live ones by the page's clock, and replayed ones by the timeline's.

import { computed, signal } from "@preact/signals";
import type { Message } from "../api/types";
import { onHistory, reducedMotion } from "../state";
import { axis } from "../timeline/extent";
import { playing, speed } from "../timeline/player";
import { moment, stepAt, taskMessages } from "../world";
import { type Leg, legsOf, type Place, placeOf } from "../world/journey";
import { countUntil } from "../world/sorted";

export interface Flight extends Leg {
  /** From 0 up to 1. */
  progress: number;
}

const FLIGHT = 1300;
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

const live = signal<Flight[]>([]);
/** Where the messages that are under way were last seen. */
const seen = new Map<string, Place>();
let isTicking = false;

function tick(): void {
  const now = performance.now();
  live.value = live.value
    .map((flight) => ({ ...flight, progress: (now - flight.time) / FLIGHT }))
    .filter((flight) => flight.progress < 1);
  isTicking = live.value.length > 0;
  if (isTicking) scheduleTick();
}

function scheduleTick(): void {
  if (reducedMotion.value) setTimeout(tick, FLIGHT / 2);
  else requestAnimationFrame(tick);
}

function launch(message: Message): void {
  const step = stepAt(message, null);
  const before = message.steps.slice(0, -1).findLast(placeOf);
  const isNew = !seen.has(message.id) && legsOf(message).length <= 1 && step.status !== "replied";
  const from = seen.get(message.id) ?? (isNew || !before ? "sender" : (placeOf(before) as Place));
  const to = placeOf(step) ?? from;
  seen.delete(message.id);
  seen.set(message.id, to);
  if (seen.size > 1000) seen.delete(seen.keys().next().value as string);
  if (from === to || Date.now() - step.time > FRESH) return;

  const others = live.value.filter((flight) => flight.message.id !== message.id);
  const own = live.value.find((flight) => flight.message.id === message.id);
  if (own && own.progress < EARLY) live.value = [...others, { ...own, to }];
  else if (others.length < MOST)
    live.value = [...others, { message, from, to, time: performance.now(), progress: 0 }];
}

onHistory((arrival) => {
  if (!arrival.live || document.hidden || moment.value !== null) return;
  const ours = arrival.messages.filter((message) => taskMessages.value.lastIndexOf(message) >= 0);
  for (const message of ours.slice(-MOST)) launch(message);
  if (isTicking || !live.value.length) return;
  isTicking = true;
  scheduleTick();
});

/** The ids of the live messages in the air, as text, which stays the same from frame to frame. */
export const airborne = computed(() => live.value.map((flight) => flight.message.id).join(" "));

export const flights = computed(() => (moment.value === null ? live.value : replayed(moment.value)));
