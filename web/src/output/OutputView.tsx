// The Task's artifacts, and review notes on its diffs.

import { Package } from "lucide-preact";
import { Command } from "../ui/Command";
import { Empty } from "../ui/parts";

export function OutputView() {
  return (
    <Empty icon={Package} title="Output">
      <Command text="longwire artifact list" />
    </Empty>
  );
}
