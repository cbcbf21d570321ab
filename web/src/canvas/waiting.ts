// The envelopes that are lying somewhere at the moment on show.

import { computed } from "@preact/signals";
import type { HistoryMessage, HistoryStep } from "../api/generated";
import { dismissed } from "../state";
import { hasArrived, hasFailed, moment, PERSON, sentAt, stepAt, taskMessages } from "../world";
import { BRIEF, type Place, placeOf } from "../world/journey";
import type { Stamp } from "./Envelope";
import { liveFlights } from "./flights";

export interface Waiting {
  message: HistoryMessage;
  stamp: Stamp;
  place: Place;
}

/** When a message was dismissed is not on record, so a replay shows it for this long. */
const DISMISSED_AFTER = 10 * 60_000;

/** Nearly every message arrives at once, and needn't be looked at on each frame of a replay. */
const delayed = computed(() => {
  const found: { message: HistoryMessage; sent: number; arrived: number }[] = [];
  for (const message of taskMessages.value) {
    const sent = sentAt(message);
    const arrived = message.steps.find((step) => hasArrived(step.status))?.time ?? Infinity;
    if (arrived - sent >= BRIEF) found.push({ message, sent, arrived });
  }
  return found;
});

function stampOf(message: HistoryMessage, step: HistoryStep): Stamp {
  if (hasFailed(step.status)) return "failed";
  if (step.held) return "held";
  if (step.status === "collected") return message.to.id === PERSON ? "unread" : "gate";
  return step.status === "pending" ? "unsent" : "queued";
}

export const waiting = computed<Waiting[]>(() => {
  const time = moment.value ?? Infinity;
  const airborne = new Set(moment.value === null ? liveFlights.value.map((leg) => leg.message.id) : []);
  const found: Waiting[] = [];
  for (const { message, sent, arrived } of delayed.value) {
    if (sent > time) break;
    if (arrived < time) continue;
    const step = stepAt(message, moment.value);
    if (hasArrived(step.status) || airborne.has(message.id)) continue;
    const stamp = stampOf(message, step);
    const isPutAway =
      (stamp === "failed" || stamp === "unread") &&
      dismissed.value.has(message.id) &&
      time - step.time > DISMISSED_AFTER;
    if (!isPutAway) found.push({ message, stamp, place: placeOf(step) ?? "receiver" });
  }
  return found;
});
