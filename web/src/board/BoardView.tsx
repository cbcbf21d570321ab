// The board of the Task on show.

import { StickyNote } from "lucide-preact";
import { Command } from "../ui/Command";
import { Empty } from "../ui/parts";

export function BoardView() {
  return (
    <Empty icon={StickyNote} title="The board">
      <Command text="longwire board" />
    </Empty>
  );
}
