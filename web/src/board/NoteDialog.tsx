// Reading and writing a note. A draft keeps the text that it began from, so that saving it undoes no other edit.

import { GitMerge } from "lucide-preact";
import { useState } from "preact/hooks";
import type { NoteView } from "../api/generated";
import { Refusal, run } from "../api/operations";
import { recall, remember, task } from "../state";
import { closeDialog, DialogButtons, FormDialog, Modal } from "../ui/Modal";
import { Field, NAME_RULE, Note, VERBATIM } from "../ui/parts";
import { visible } from "../ui/text";
import { editorOf, useNotes } from "./api";
import { add } from "./changes";

interface Draft {
  base: string;
  text: string;
}

/** A draft outlasts the dialog, and a reload. */
function useDraft(id: string, base: string) {
  const key = `note.1.${id}`;
  const [kept] = useState<Draft | null>(() => JSON.parse(recall(key, "sessionStorage") ?? "null"));
  const [draft, setDraft] = useState(kept ?? { base, text: base });
  function write(next: Draft) {
    setDraft(next);
    remember(key, next.text === next.base ? null : JSON.stringify(next), "sessionStorage");
  }
  return { draft, write, wasKept: kept !== null };
}

function Text({ draft, write, autoFocus }: ReturnType<typeof useDraft> & { autoFocus?: boolean }) {
  return (
    <Field label="Text" hint="Ctrl+Enter saves.">
      {(control) => (
        <textarea
          {...control}
          class="input note-text"
          rows={10}
          autofocus={autoFocus}
          value={draft.text}
          onInput={(event) => write({ ...draft, text: event.currentTarget.value })}
          onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
            key === "Enter" && (ctrlKey || metaKey) && currentTarget.form?.requestSubmit()
          }
        />
      )}
    </Field>
  );
}

export function NewNote() {
  const writing = useDraft(`new.${task.value}`, "");
  return (
    <FormDialog
      title="New note"
      action="Add"
      onSubmit={async (field) => {
        await add("note", () =>
          run("note_add", { task: task.value, name: field("name") }, writing.draft.text),
        );
        writing.write({ base: "", text: "" });
      }}
    >
      <Field label="Name" hint={`${NAME_RULE} A message refers to it as #name.`}>
        {(control) => <input {...control} name="name" required placeholder="plan" {...VERBATIM} />}
      </Field>
      <Text {...writing} />
    </FormDialog>
  );
}

export function EditNote({ note }: { note: NoteView }) {
  const writing = useDraft(note.id, note.text);
  const { draft, write, wasKept } = writing;
  const notes = useNotes().value;
  const [isSaving, setSaving] = useState(false);
  const now = notes ? notes.find(({ id }) => id === note.id) : note;

  async function save(name: string) {
    const { task, id } = note;
    setSaving(true);
    try {
      if (now && draft.text === draft.base) return;
      await run("note_edit", { task, name: id, base: draft.base }, draft.text);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "unknown_item")) throw error;
      await add("note", () => run("note_add", { task, name: name || note.name }, draft.text));
    }
    write({ base: draft.text, text: draft.text });
  }

  return (
    <FormDialog
      title={`Edit #${(now ?? note).name}`}
      action="Save"
      onSubmit={(field) => save(field("name")).finally(() => setSaving(false))}
    >
      <Text {...writing} autoFocus />
      {wasKept && draft.text !== draft.base && now && (
        <p class="faint">
          This is your unsaved draft.{" "}
          <button type="button" class="link" onClick={() => write({ base: now.text, text: now.text })}>
            Discard it
          </button>
        </p>
      )}
      <div class="note-news" role="status">
        {!now && <Note tone="amber">It has been deleted meanwhile. Saving adds it again.</Note>}
        {now && now.text !== draft.base && !isSaving && <Meanwhile note={now} />}
      </div>
      {!now && (
        <Field label="Name">
          {(control) => <input {...control} name="name" defaultValue={note.name} required {...VERBATIM} />}
        </Field>
      )}
    </FormDialog>
  );
}

function Meanwhile({ note }: { note: NoteView }) {
  return (
    <Note tone="amber" icon={GitMerge}>
      <b>
        {editorOf(note)} changed it meanwhile, on {note.edited_by.host}.
      </b>{" "}
      Saving keeps both edits, and both versions of a line that both changed.
      <details>
        <summary>What it says now</summary>
        <p class="prose">{visible(note.text)}</p>
      </details>
    </Note>
  );
}

export function ReadNote({ note }: { note: NoteView }) {
  const { name, text } = useNotes().value?.find(({ id }) => id === note.id) ?? note;
  return (
    <Modal class="modal" label={`#${name}`} onDismiss={closeDialog}>
      <form method="dialog">
        <h2>#{name}</h2>
        <div class="prose">{visible(text)}</div>
        <DialogButtons />
      </form>
    </Modal>
  );
}
