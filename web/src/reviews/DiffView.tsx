// A diff artifact, with its review notes between its lines.

import type { ArtifactView, DiffFile, ReviewNoteView } from "../api/generated";
import "./reviews.css";
import { useState } from "preact/hooks";
import { Refusal, run } from "../api/operations";
import { Pending } from "../output/Pending";
import { Source } from "../output/Texts";
import { mayWrite } from "../sharing/rights";
import { useReading } from "../state";
import { Note, Said } from "../ui/parts";
import { count, digits } from "../ui/text";
import { noteDraftOf } from "./draft";
import { FileView, Tally } from "./FileView";
import { NoteCard } from "./NoteCard";
import { NoteEditor } from "./NoteEditor";

const FILES_A_PAGE = 100;
/** Files start folded once those above them have this many lines. */
const UNFOLDED_LINES = 1500;

export function DiffView({ artifact, notes }: { artifact: ArtifactView; notes: ReviewNoteView[] }) {
  const { name, task, sha256 } = artifact;
  const reading = useReading(() => run("review_files", { artifact: name, task }), [], [sha256]);
  const diff = reading.value?.result;
  const draft = noteDraftOf(artifact);
  const seen = draft.place.value?.seen;
  const isCurrent = (note: ReviewNoteView) => note.sha256 === (diff?.sha256 ?? sha256);
  const earlier = notes.filter((note) => !isCurrent(note) && !note.resolved);
  const { error } = reading;

  function content() {
    if (diff)
      return <Files key={diff.sha256} {...diff} artifact={artifact} notes={notes.filter(isCurrent)} />;
    if (!(error instanceof Refusal && ["invalid_diff", "too_large"].includes(error.code))) {
      return <Pending reading={reading} />;
    }
    return (
      <>
        <Note tone="amber">
          <Said text={error.message} />
        </Note>
        <Source key={sha256} artifact={artifact} />
      </>
    );
  }

  return (
    <div class="diff">
      {mayWrite.value && seen && seen !== (diff?.sha256 ?? sha256) && <NoteEditor draft={draft} isStale />}
      {earlier.length > 0 && <h4 class="section-title">Open notes on earlier versions</h4>}
      {earlier.map((note) => (
        <NoteCard key={note.id} note={note} isApart />
      ))}
      {content()}
    </div>
  );
}

function Files(props: {
  files: DiffFile[];
  sha256: string;
  artifact: ArtifactView;
  notes: ReviewNoteView[];
}) {
  const { files, sha256, artifact, notes } = props;
  const [limit, setLimit] = useState(FILES_A_PAGE);
  // Of a file that comes twice, as in a series of patches, the daemon counts the last.
  const last = new Map(files.map((file) => [file.path, file]));
  let above = 0;
  return (
    <>
      <p class="diff-summary">
        <b>{count(files.length, "file")}</b>
        <Tally files={files} />
        {mayWrite.value && (
          <span class="faint">Choose a line number to add a note. Shift takes a range.</span>
        )}
      </p>
      {files.slice(0, limit).map((file, at) => {
        const takesNotes = last.get(file.path) === file;
        const startsOpen = above < UNFOLDED_LINES;
        above += file.hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
        return (
          <FileView
            key={at}
            file={file}
            sha256={sha256}
            startsOpen={startsOpen}
            notes={takesNotes ? notes.filter((note) => note.path === file.path) : []}
            draft={takesNotes && mayWrite.value ? noteDraftOf(artifact) : null}
          />
        );
      })}
      {files.length > limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + FILES_A_PAGE)}>
          Show more files ({digits(files.length - limit)} left)
        </button>
      )}
    </>
  );
}
