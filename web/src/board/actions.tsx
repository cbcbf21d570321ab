// What can be done to an item.

import { Group, Maximize2, Pencil, Spline, TextCursorInput, Trash2, Ungroup } from "lucide-preact";
import type { VNode } from "preact";
import { actionsFor } from "../agents/actions";
import type { NodeView, NoteView } from "../api/generated";
import { RemoveDevice } from "../devices/dialogs";
import { mayWrite } from "../sharing/rights";
import { agents, openAgent, showPanel } from "../state";
import type { Choice } from "../ui/Menu";
import { showDialog } from "../ui/Modal";
import { regroup } from "./changes";
import { Delete, Rename } from "./dialogs";
import { LinesDialog } from "./LinesDialog";
import { EditNote, ReadNote } from "./NoteDialog";
import { items } from "./state";

export function open(item: NodeView, note?: NoteView): void {
  if (note) showDialog(mayWrite.value ? <EditNote note={note} /> : <ReadNote note={note} />);
  else if (item.type === "device") showPanel("devices");
  else if (agents.value.has(item.id)) openAgent(item.id);
}

export function showLines(item: NodeView): void {
  if (item.type === "device") showPanel("devices");
  else showDialog(<LinesDialog item={item} />);
}

/** An agent or a terminal leaves the board by being archived. */
export function askToDelete(item: NodeView): void {
  if (item.type === "device") showDialog(<RemoveDevice device={item} />);
  else if (item.type === "note" || item.type === "group") showDialog(<Delete item={item} />);
}

export function choicesFor(item: NodeView, note?: NoteView): Choice[] {
  const agent = agents.value.get(item.id);
  const dialog = (shown: VNode) => () => showDialog(shown);
  const opening = note ? { label: "Edit…", icon: Pencil } : agent && { label: "Open", icon: Maximize2 };
  const own = agent
    ? actionsFor(agent)
    : [
        { label: "Rename…", icon: TextCursorInput, choose: dialog(<Rename item={item} />) },
        {
          label: item.type === "device" ? "Remove…" : "Delete…",
          icon: Trash2,
          choose: () => askToDelete(item),
        },
      ];
  return [
    ...(opening ? [{ ...opening, choose: () => open(item, note) }] : []),
    { label: "Lines…", icon: Spline, choose: () => showLines(item) },
    ...(item.type === "group" ? [] : groupChoices(item)),
    ...own.map((choice, at) => ({ ...choice, apart: at === 0 })),
  ];
}

function groupChoices(item: NodeView): Choice[] {
  const groups = [...items.value.values()].filter(({ type }) => type === "group");
  return groups.map(({ id, name }) =>
    id === item.group
      ? { label: `Take out of ${name}`, icon: Ungroup, choose: () => regroup(item, null) }
      : { label: `Put in ${name}`, icon: Group, choose: () => regroup(item, id) },
  );
}
