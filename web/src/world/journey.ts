// Where a message's envelope is, and when it moves.

import type { HistoryMessage, HistoryStep } from "../api/generated";
import { hasFailed } from "./messages";

/** The door is that of the receiver's host. */
export type Place = "sender" | "door" | "receiver";

export interface Leg {
  message: HistoryMessage;
  time: number;
  from: Place;
  to: Place;
}

/** A status that lasts less than this is passed through without a stop. */
export const BRIEF = 1000;

/** Null if the message failed, and so goes nowhere. */
export function placeOf(step: HistoryStep): Place | null {
  if (hasFailed(step.status)) return null;
  if (step.status === "pending") return "sender";
  return step.status === "queued" ? "door" : "receiver";
}

/** The steps at which the message came to rest for a while. */
export const restsOf = ({ steps }: HistoryMessage): HistoryStep[] =>
  steps.filter((step, index) => (steps[index + 1]?.time ?? Infinity) - step.time >= BRIEF);

const known = new WeakMap<HistoryMessage, Leg[]>();

export function legsOf(message: HistoryMessage): Leg[] {
  let legs = known.get(message);
  if (legs) return legs;
  legs = [];
  let from: Place = "sender";
  for (const step of restsOf(message)) {
    const to: Place = placeOf(step) ?? from;
    if (to !== from) legs.push({ message, time: step.time, from, to });
    from = to;
  }
  known.set(message, legs);
  return legs;
}
