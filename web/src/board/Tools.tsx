// The board's controls.

import {
  Group,
  type LucideIcon,
  MonitorSmartphone,
  SquareTerminal,
  StickyNote,
  Undo2,
  WandSparkles,
} from "lucide-preact";
import { useState } from "preact/hooks";
import { mayWrite, role } from "../sharing/rights";
import { showPanel, side } from "../state";
import { showDialog } from "../ui/Modal";
import { Icon } from "../ui/parts";
import { arrange, type Corners, put } from "./changes";
import { NewGroup, NewTerminal } from "./dialogs";
import { NewNote } from "./NoteDialog";

export function Tools({ fit }: { fit: () => void }) {
  const [before, setBefore] = useState<Corners | null>(null);
  const showsDevices = side.value === "devices";

  function tidy() {
    setBefore(arrange());
    fit();
  }

  function undo(corners: Corners) {
    put(corners);
    setBefore(null);
    fit();
  }

  // Devices don't cross to another account, and a viewer can register none.
  if (role.value === "viewer") return null;
  return (
    <div class="board-tools">
      {mayWrite.value && (
        <>
          <Tool word="Note" label="Add a note" icon={StickyNote} onClick={() => showDialog(<NewNote />)} />
          <Tool word="Group" label="Add a group" icon={Group} onClick={() => showDialog(<NewGroup />)} />
          <Tool
            word="Terminal"
            label="Add a terminal"
            icon={SquareTerminal}
            onClick={() => showDialog(<NewTerminal />)}
          />
        </>
      )}
      <Tool
        word="Devices"
        icon={MonitorSmartphone}
        pressed={showsDevices}
        onClick={() => showPanel(showsDevices ? null : "devices")}
      />
      {mayWrite.value && <Tool word="Arrange" icon={WandSparkles} onClick={tidy} />}
      {before && <Tool word="Undo" label="Undo arranging" icon={Undo2} onClick={() => undo(before)} />}
    </div>
  );
}

function Tool(props: {
  word: string;
  label?: string;
  icon: LucideIcon;
  pressed?: boolean;
  onClick: () => void;
}) {
  const { word, label = word, icon, pressed, onClick } = props;
  return (
    <button
      type="button"
      class="button quiet"
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon of={icon} />
      {word}
    </button>
  );
}
