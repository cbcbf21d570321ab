// Who and what belongs to the current Task, over all of its history.

import { computed } from "@preact/signals";
import type { AgentSummary, HistoryMessage } from "../api/generated";
import { agents, task } from "../state";
import { sentAt } from "./messages";
import { post, record } from "./record";

/** Each run of a routine has a plain terminal, which is on the board but has no desk. */
export const isPlainTerminal = ({ kind }: Pick<AgentSummary, "kind">): boolean => kind === "shell";

/** Every agent on record, of any Task, as it was last known. */
export const everyone = computed<ReadonlyMap<string, AgentSummary>>(() => {
  const summaries = new Map<string, AgentSummary>(agents.value);
  for (const [id, track] of record.value.past.agents) {
    const last = summaries.get(id) ?? track.entries.findLast((entry) => entry.value)?.value;
    if (last) summaries.set(id, last);
  }
  return summaries;
});

/** This is text, so that a change of status doesn't make the messages be filtered again. */
const memberIds = computed(() =>
  [...everyone.value.values()]
    .flatMap((summary) => (summary.task === task.value ? summary.id : []))
    .join(" "),
);
const members = computed(() => new Set(memberIds.value.split(" ")));

/** The hosts that this Task's agents are on, or were. */
export const hostNames = computed(
  () => new Set([...members.value].map((id) => everyone.peek().get(id)?.host)),
);

/** Every message to or from this Task, oldest first. */
export const taskMessages = computed<readonly HistoryMessage[]>(() => {
  const [name, ids] = [task.value, members.value];
  return post.value.archive.all.filter((message) => message.task === name || ids.has(message.from.id));
});

/** When each party first sent or was sent one of this Task's messages. */
export const firstContact = computed<ReadonlyMap<string, number>>(() => {
  const times = new Map<string, number>();
  for (const message of taskMessages.value) {
    if (!times.has(message.from.id)) times.set(message.from.id, sentAt(message));
    if (!times.has(message.to.id)) times.set(message.to.id, sentAt(message));
  }
  return times;
});
