// What has happened, on every host and in every Task.

import { signal } from "@preact/signals";
import type { HistoryChange, HistoryFrame, HistoryMessage } from "../api/generated";

export const messages = signal<ReadonlyMap<string, HistoryMessage>>(new Map());
/** In the order of arrival, which is not that of time. */
export const changes = signal<readonly HistoryChange[]>([]);
/** Whether all that is stored has come. */
export const historyComplete = signal(false);

export interface Arrival {
  messages: readonly HistoryMessage[];
  changes: readonly HistoryChange[];
  /** It replaces all that came before. */
  reset: boolean;
  /** It has just happened, or just been heard of: it is not part of the stored history. */
  live: boolean;
}

const listeners = new Set<(arrival: Arrival) => void>();

/** Calls `listener` with each arrival, in the batch that updates the signals. Returns how to stop. */
export function onHistory(listener: (arrival: Arrival) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Takes one connection's history. The stored part comes in many frames, and is applied once it is whole. */
export function historyReader(): (frame: HistoryFrame) => void {
  let stored: HistoryFrame[] | null = [];
  return (frame) => {
    if (stored === null)
      return apply({ messages: frame.messages, changes: frame.changes, reset: false, live: true });
    stored.push(frame);
    if (!frame.complete) return;
    const whole = { messages: stored.flatMap((f) => f.messages), changes: stored.flatMap((f) => f.changes) };
    stored = null;
    apply({ ...whole, reset: true, live: false });
    historyComplete.value = true;
  };
}

function apply(arrival: Arrival): void {
  if (arrival.reset || arrival.messages.length) {
    const next = new Map(arrival.reset ? [] : messages.value);
    for (const message of arrival.messages) next.set(message.id, message);
    messages.value = next;
  }
  if (arrival.reset) changes.value = arrival.changes;
  else if (arrival.changes.length) changes.value = changes.value.concat(arrival.changes);
  for (const listener of listeners) listener(arrival);
}
