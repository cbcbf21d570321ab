// While the timeline shows the past, the panels say so and change nothing.

import { computed } from "@preact/signals";
import { History } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Note } from "../ui/parts";
import { when } from "../ui/text";
import { moment } from "../world";

export const isReplaying = computed(() => moment.value !== null);
const shownTime = computed(() => when(moment.value ?? 0));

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
