// Who has written to whom, over all of the Task's history and up to the moment on show.

import { computed } from "@preact/signals";
import type { HistoryMessage } from "../api/generated";
import { hasFailed, pairKey, sentAt, stepAt, taskMessages } from "../world";
import { countUntil } from "../world/sorted";

export interface Pair {
  key: string;
  a: string;
  b: string;
  /** When each of their messages was sent. */
  times: number[];
  /** Those that have failed at some time. */
  troubled: HistoryMessage[];
}

export const pairs = computed<Pair[]>(() => {
  const byKey = new Map<string, Pair>();
  for (const message of taskMessages.value) {
    const [a, b] = [message.from.id, message.to.id];
    if (a === b) continue;
    const key = pairKey(a, b);
    let pair = byKey.get(key);
    if (!pair) {
      pair = { key, a, b, times: [], troubled: [] };
      byKey.set(key, pair);
    }
    pair.times.push(sentAt(message));
    if (message.steps.some((step) => hasFailed(step.status))) pair.troubled.push(message);
  }
  return [...byKey.values()];
});

export function tally(pair: Pair, time: number | null): { count: number; failed: number } {
  const count = time === null ? pair.times.length : countUntil(pair.times, time, (sent) => sent);
  const failed = pair.troubled.filter(
    (each) => sentAt(each) <= (time ?? Infinity) && hasFailed(stepAt(each, time).status),
  );
  return { count, failed: failed.length };
}
