// One file of a diff: its lines, and the notes on them.

import { ChevronDown, ChevronRight, MessageSquareText } from "lucide-preact";
import { Fragment } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
import type { DiffFile, DiffLine, ReviewNoteView } from "../api/generated";
import { Icon } from "../ui/parts";
import { count, digits, visible } from "../ui/text";
import { type Row, useChoosing } from "./choosing";
import type { NoteDraft } from "./draft";
import { NoteCard } from "./NoteCard";
import { NoteEditor } from "./NoteEditor";
import { covers, endsAt, type Place, placeOf } from "./places";

const LINES_A_PAGE = 1000;
const LONGEST_LINE = 1000;

interface Props {
  file: DiffFile;
  sha256: string;
  notes: ReviewNoteView[];
  /** Null if no note can be added. */
  draft: NoteDraft | null;
}

export function FileView({ startsOpen, ...props }: Props & { startsOpen: boolean }) {
  const { file, notes, draft } = props;
  const [isOpen, setIsOpen] = useState(
    startsOpen || notes.length > 0 || draft?.place.peek()?.path === file.path,
  );
  const open = notes.filter((note) => !note.resolved).length;
  return (
    <div class="diff-file">
      <button type="button" class="file-head" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
        <Icon of={isOpen ? ChevronDown : ChevronRight} size={14} />
        <code>
          {file.renamed_from && `${visible(file.renamed_from)} → `}
          {visible(file.path)}
        </code>
        {file.change !== "changed" && <span class="chip">{file.change}</span>}
        {open > 0 && (
          <span class="chip" data-tone="accent">
            <Icon of={MessageSquareText} size={11} />
            {count(open, "note")}
          </span>
        )}
        <Tally files={[file]} />
      </button>
      {isOpen && file.hunks.length > 0 && <Lines {...props} />}
      {isOpen && file.hunks.length === 0 && (
        <p class="hunk-head">{file.is_binary ? "A binary file." : "None of its lines changed."}</p>
      )}
    </div>
  );
}

export function Tally({ files }: { files: DiffFile[] }) {
  const lines = files.flatMap((file) => file.hunks.flatMap((hunk) => hunk.lines));
  const without = (side: 0 | 1) => digits(lines.filter((line) => line[side] === null).length);
  return (
    <span class="diff-tally">
      <span data-tone="green">+{without(0)}</span>
      <span data-tone="red">−{without(1)}</span>
    </span>
  );
}

function Lines({ file, sha256, notes, draft }: Props) {
  const id = useId();
  const rows = useMemo(
    () => file.hunks.flatMap(({ lines }, hunk): Row[] => lines.map((line) => ({ line, hunk }))),
    [file],
  );
  const drafted = draft?.place.value;
  const writing = drafted?.seen === sha256 && drafted.path === file.path ? drafted : null;
  const rowOf = (place: Place) => rows.findIndex(({ line }) => endsAt(place, line));
  const [limit, setLimit] = useState(() => Math.max(LINES_A_PAGE, writing ? rowOf(writing) + 1 : 0));
  const shown = rows.slice(0, limit);
  const choosing = useChoosing(shown, (lines) => {
    if (draft) draft.place.value = { ...placeOf(file.path, lines), seen: sha256 };
  });
  const marked = choosing.lines ? placeOf(file.path, choosing.lines) : writing;
  const further = rows.length > limit ? notes.filter((note) => rowOf(note) >= limit) : [];

  return (
    <div class="diff-lines" ref={choosing.element}>
      {shown.map(({ line, hunk }, at) => (
        <Fragment key={at}>
          {shown[at - 1]?.hunk !== hunk && (hunk > 0 || file.hunks[0]?.heading) && (
            <p class="hunk-head clip">⋯ {visible(file.hunks[hunk]?.heading ?? "")}</p>
          )}
          <div
            class="diff-line"
            data-mark={line[2][0]}
            data-chosen={marked !== null && covers(marked, line)}
            data-noted={notes.some((note) => !note.resolved && covers(note, line))}
            {...(draft && choosing.row(at))}
          >
            {draft ? (
              <button
                type="button"
                class="gutter"
                aria-label={labelOf(line)}
                aria-describedby={`${id}-${at}`}
                {...choosing.button(at)}
                {...numbersOf(line)}
              />
            ) : (
              <span class="gutter" {...numbersOf(line)} />
            )}
            <span class="diff-mark">{line[2][0]}</span>
            <code id={`${id}-${at}`}>{textOf(line)}</code>
          </div>
          {notes
            .filter((note) => endsAt(note, line))
            .map((note) => (
              <NoteCard key={note.id} note={note} />
            ))}
          {draft && writing && endsAt(writing, line) && (
            <NoteEditor draft={draft} onClose={() => choosing.focus(at)} />
          )}
        </Fragment>
      ))}
      {rows.length > limit && (
        <button type="button" class="link hunk-head" onClick={() => setLimit(limit + LINES_A_PAGE)}>
          Show more lines ({digits(rows.length - limit)} left)
        </button>
      )}
      {further.map((note) => (
        <NoteCard key={note.id} note={note} isApart />
      ))}
    </div>
  );
}

/** The style sheet draws the line numbers, so that they are not copied with the code. */
const numbersOf = ([old, now]: DiffLine) => ({ "data-old": old, "data-new": now });

function labelOf([old, now]: DiffLine): string {
  if (now === null) return `Note on removed line ${old}`;
  return `Note on ${old === null ? "added " : ""}line ${now}`;
}

function textOf([, , text]: DiffLine): string {
  const left = text.length - 1 - LONGEST_LINE;
  return (
    visible(text.slice(1, LONGEST_LINE + 1)) +
    (left > 0 ? `… (${digits(left)} more characters, in Source)` : "")
  );
}
