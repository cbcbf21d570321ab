// Review notes and diffs as the daemon describes them, and the operations on them.

import { signal } from "@preact/signals";
import { run } from "../api/operations";
import type { MessageStatus, Party } from "../api/types";
import type { Artifact } from "../output/artifacts";
import { useReading } from "../state";
import type { Line, Place } from "./places";

export interface DiffFile {
  path: string;
  change: "added" | "deleted" | "renamed" | "changed";
  renamed_from: string | null;
  is_binary: boolean;
  hunks: { heading: string; lines: Line[] }[];
}

export interface Delivery {
  message: string;
  to: Party;
  status: MessageStatus;
  reason: string | null;
}

export interface ReviewNote extends Place {
  id: string;
  task: string;
  text: string;
  lines: string[];
  artifact: string | null;
  sha256: string;
  author: Party;
  created_at: string;
  outdated: boolean;
  resolved: boolean;
  resolved_by: Party | null;
  deliveries: Delivery[];
}

type InTask = { task: string };

declare module "../api/operations" {
  interface Operations {
    review_diff: [InTask & { job: string }, Artifact];
    review_files: [InTask & { artifact: string }, { sha256: string; files: DiffFile[] }];
    review_list: [InTask & { all: true }, ReviewNote[]];
    review_add: [
      InTask & { place: string; text: string; artifact: string; old: boolean; seen: string },
      ReviewNote,
    ];
    review_send: [InTask & { target: string; note: string[]; ask: boolean }, Omit<Delivery, "message">];
    review_resolve: [InTask & { notes: string[]; reopen: boolean }, ReviewNote[]];
  }
}

/** Those of the Task on show, oldest first. */
export function useNotes() {
  const ask = async (task: string) => (await run("review_list", { task, all: true })).result;
  return useReading(ask, ["review", "verdict", "delivery", "artifact"]);
}

/** One that may have arrived counts as sent. */
export const isUnsent = (note: ReviewNote): boolean =>
  !note.resolved && note.deliveries.every(({ status }) => status === "not_delivered");

/** The ids of the notes that are to be handed over. */
export const ticked = signal<ReadonlySet<string>>(new Set());

export function tick(notes: ReviewNote[], isOn: boolean): void {
  const next = new Set(ticked.value);
  for (const { id } of notes) next[isOn ? "add" : "delete"](id);
  ticked.value = next;
}
