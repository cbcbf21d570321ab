// While the timeline shows the past, the panels say so and change nothing.

import { computed } from "@preact/signals";
import { History } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { connection } from "../api/live";
import { Note } from "../ui/parts";
import { when } from "../ui/text";
import { type Member, moment } from "../world";

export const isReplaying = computed(() => moment.value !== null);
const shownTime = computed(() => when(moment.value ?? 0));

/** Without the daemon, even this host's agents are only as last heard. */
export const isStale = (agent: Member): boolean =>
  agent.stale || (connection.value !== "live" && !isReplaying.value);

export function ReplayNote({ children }: { children?: ComponentChildren }) {
  if (!isReplaying.value) return null;
  return (
    <Note tone="accent" icon={History}>
      As it was at <b class="time">{shownTime}</b>. {children}{" "}
      <button
        type="button"
        class="note-link"
        onClick={() => {
          moment.value = null;
        }}
      >
        Back to now
      </button>
    </Note>
  );
}
