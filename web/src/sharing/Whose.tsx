// The mark on another person's agent or host.

import { UserRound } from "lucide-preact";
import { Icon } from "../ui/parts";

export function Whose({ user }: { user: string }) {
  return (
    <span class="chip" data-tone="violet" title={`It belongs to ${user}, who shares a Task with you`}>
      <Icon of={UserRound} size={12} />
      <span class="clip">{user}'s</span>
    </span>
  );
}
