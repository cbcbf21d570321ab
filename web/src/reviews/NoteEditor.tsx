// The field for a new note. Whatever goes wrong, its text stays.

import { batch } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { run } from "../api/operations";
import { OnlyYours } from "../sharing/OnlyYours";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { visible } from "../ui/text";
import type { NoteDraft } from "./draft";
import { linesOf } from "./places";

const STALE = "The diff has changed since you chose these lines. Your text is kept: choose its lines again.";

interface Props {
  draft: NoteDraft;
  /** Its lines were chosen in a diff that has been replaced. */
  isStale?: boolean;
  /** To put the focus elsewhere. */
  onClose?: () => void;
}

export function NoteEditor({ draft, isStale = false, onClose }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const { busy, problem, perform } = useAction();
  const place = draft.place.value;
  const text = draft.text.value;

  // It takes the focus when its lines are chosen, and back when a new diff has taken it away.
  useLayoutEffect(() => {
    const focused = document.activeElement;
    if (focused !== document.body && !focused?.closest(".diff")) return;
    field.current?.focus();
    field.current?.closest(".note-editor")?.scrollIntoView({ block: "nearest" });
  }, [place]);

  if (!place) return null;

  function close(keep: string) {
    const hasFocus = field.current?.closest(".note-editor")?.matches(":focus-within");
    batch(() => {
      draft.place.value = null;
      draft.text.value = keep;
    });
    if (hasFocus) onClose?.();
  }

  const add = () =>
    perform(async () => {
      if (isStale || !text.trim()) return;
      const { task, name } = draft.artifact;
      const { path, first, last, old, seen } = place;
      await run("review_add", { task, artifact: name, place: `${path}:${first}-${last}`, old, seen, text });
      announce("The note was added.");
      // The person may have gone on to another note.
      if (draft.text.peek() !== text) return;
      if (draft.place.peek() === place) close("");
      else draft.text.value = "";
    });

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === "Escape") close(text);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      void add();
    }
  }

  return (
    <div class="review-note note-editor">
      <label>
        <span class="faint prose">
          Note on {linesOf(place)} of {visible(place.path)}
        </span>
        <textarea
          ref={field}
          class="input"
          rows={3}
          placeholder="What should change?"
          aria-keyshortcuts="Control+Enter Meta+Enter"
          value={text}
          onInput={(event) => {
            draft.text.value = event.currentTarget.value;
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <OnlyYours what="Review notes" />
      <Problem text={isStale ? STALE : problem} />
      <div class="note-buttons">
        <button type="button" class="button" onClick={() => close("")}>
          Discard
        </button>
        <button
          type="button"
          class="button primary"
          aria-disabled={busy || isStale || !text.trim()}
          onClick={add}
        >
          Add note
        </button>
      </div>
    </div>
  );
}
