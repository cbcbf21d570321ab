// What both views say of an agent.

import type { AgentSummary } from "../api/generated";
import { statusWords } from "../ui/status";
import type { Member } from "../world";

export const nameOf = (agent: Pick<AgentSummary, "id" | "name" | "kind">): string =>
  agent.name ?? `${agent.kind} ${agent.id.slice(-4)}`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** For a screen reader and a tooltip. It starts with the words on show, so that voice control finds it. */
export function describe(agent: Member, parent: string | null): string {
  return [
    nameOf(agent),
    statusWords(agent, agent.stale),
    agent.host,
    agent.otherTask && "Other task",
    agent.kind,
    agent.status === "blocked" && agent.dialog && `${agent.dialog} on screen`,
    ...agent.roles,
    parent && `child of ${parent}`,
  ]
    .filter(Boolean)
    .join(", ");
}
