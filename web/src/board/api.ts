// The board, as the daemon's operations give and take it.

import { run } from "../api/operations";
import type { Party } from "../api/types";
import { useReading } from "../state";
import { nameOf } from "../ui/text";

export type ItemType = "note" | "group" | "device" | "terminal" | "agent";

export interface End {
  id: string;
  type: ItemType;
  name: string;
}

/** Null where nobody has said. In a group, `x` and `y` count from the group's corner. */
export interface Spot {
  x: number | null;
  y: number | null;
  width: number | null;
  height: number | null;
  group: string | null;
}

/** `other_user`: in a shared Task, the person whose agent it is, who alone may move it or give it a line. */
export type Item = End & Spot & { other_user?: string | null };

export interface Line {
  source: End;
  target: End;
}

export interface Board {
  task: string;
  items: Item[];
  lines: Line[];
}

export interface Note extends End {
  task: string;
  text: string;
  edited_by: Party & { other_user: string | null };
  edited_at: string;
}

export function editorOf({ edited_by: by }: Note): string {
  if (!by.other_user) return nameOf(by);
  return by.kind === "person" ? by.other_user : `${by.other_user}'s ${nameOf(by)}`;
}

type InTask = { task: string };
type Named = InTask & { name: string };

declare module "../api/operations" {
  interface Operations {
    board_show: [InTask, Board];
    board_place: [Named & { at?: string; size?: string; group?: string; no_group?: boolean }, Item];
    board_arrange: [InTask & { put: string[] }, Board];
    board_connect: [InTask & { source: string; target: string; remove?: boolean }, Line];
    board_group: [Named, Item];
    board_rename: [Named & { new_name: string }, Item];
    board_delete: [Named, Item];
    note_list: [InTask, Note[]];
    note_add: [Named, Note];
    note_edit: [Named & { base: string }, Note];
  }
}

export const useBoard = () =>
  useReading(
    async (task) => (await run("board_show", { task })).result,
    ["item", "text", "spot", "tie", "gap"],
  );

export const useNotes = () =>
  useReading(async (task) => (await run("note_list", { task })).result, ["item", "text"]);
