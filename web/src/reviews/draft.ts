// The note that is being written on a diff. It outlasts a reload, a look elsewhere, and a change of the diff.

import { type Signal, signal } from "@preact/signals";
import type { ArtifactView } from "../api/generated";
import { recall, remember } from "../state";
import type { Place } from "./places";

export interface NoteDraft {
  artifact: Pick<ArtifactView, "task" | "name">;
  /** With the hash of the diff in which it was chosen. Apart from `text`, so that typing redraws no lines. */
  place: Signal<(Place & { seen: string }) | null>;
  text: Signal<string>;
}

const drafts = new Map<string, NoteDraft>();

export function noteDraftOf({ task, name }: ArtifactView): NoteDraft {
  const key = `note.1.${task}/${name}`;
  const known = drafts.get(key);
  if (known) return known;
  const saved = JSON.parse(recall(key, "sessionStorage") ?? "{}");
  const draft = {
    artifact: { task, name },
    place: signal(saved.place ?? null),
    text: signal(saved.text ?? ""),
  };
  const save = () => remember(key, draft.text.peek() ? JSON.stringify(draft) : null, "sessionStorage");
  draft.place.subscribe(save);
  draft.text.subscribe(save);
  drafts.set(key, draft);
  return draft;
}
