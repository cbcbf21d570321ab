// Reading review notes, and choosing those to hand over.

import { signal } from "@preact/signals";
import type { ReviewNoteView } from "../api/generated";
import { run } from "../api/operations";
import { useReading } from "../state";

/** The review notes of the Task on show, oldest first. */
export function useNotes() {
  const ask = async (task: string) => (await run("review_list", { task, all: true })).result;
  return useReading(ask, ["review", "verdict", "delivery", "artifact"]);
}

/** A note that may have arrived counts as sent. */
export const isUnsent = (note: ReviewNoteView): boolean =>
  !note.resolved && note.deliveries.every(({ status }) => status === "not_delivered");

/** The ids of the notes that are to be handed over. */
export const ticked = signal<ReadonlySet<string>>(new Set());

export function tick(notes: ReviewNoteView[], isOn: boolean): void {
  const next = new Set(ticked.value);
  for (const { id } of notes) next[isOn ? "add" : "delete"](id);
  ticked.value = next;
}
