// Every review note of the Task, also those whose diff has gone or was never an artifact.

import { CheckCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import type { ArtifactView, ReviewNoteView } from "../api/generated";
import { Pane } from "../output/Pane";
import { choose } from "../output/place";
import { Empty } from "../ui/parts";
import { digits } from "../ui/text";
import { HandOver } from "./HandOver";
import { NoteCard } from "./NoteCard";

export function AllNotes({ notes, artifacts }: { notes: ReviewNoteView[]; artifacts: ArtifactView[] }) {
  const [withResolved, setWithResolved] = useState(false);
  const open = notes.filter((note) => !note.resolved);
  const shown = withResolved ? notes : open;
  const names = new Set<string | null>(artifacts.map(({ name }) => name));
  return (
    <Pane
      title="Review notes"
      facts={`${digits(open.length)} open · ${digits(notes.length - open.length)} resolved`}
      tools={
        <label class="check">
          <input type="checkbox" checked={withResolved} onChange={() => setWithResolved(!withResolved)} />
          Show resolved
        </label>
      }
      foot={<HandOver notes={notes} />}
    >
      {shown.length === 0 && <Empty icon={CheckCheck} title="No note is open" />}
      {shown.map((note) => (
        <NoteCard key={note.id} note={note} isApart>
          {names.has(note.artifact) && (
            <button type="button" class="button quiet" onClick={() => choose(note.artifact)}>
              Open its diff
            </button>
          )}
        </NoteCard>
      ))}
    </Pane>
  );
}
