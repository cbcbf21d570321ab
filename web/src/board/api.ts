// Reading the board and its notes.

import type { NoteView } from "../api/generated";
import { run } from "../api/operations";
import { useReading } from "../state";
import { nameOf } from "../ui/text";

export function editorOf({ edited_by: by }: NoteView): string {
  if (!by.other_user) return nameOf(by);
  return by.kind === "person" ? by.other_user : `${by.other_user}'s ${nameOf(by)}`;
}

export const useBoard = () =>
  useReading(
    async (task) => (await run("board_show", { task })).result,
    ["item", "text", "spot", "tie", "gap"],
  );

export const useNotes = () =>
  useReading(async (task) => (await run("note_list", { task })).result, ["item", "text"]);
