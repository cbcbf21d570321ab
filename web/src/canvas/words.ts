// What both views say of an agent.

import type { Figure } from "../api/types";
import { statusWords } from "../ui/status";
import type { Member } from "../world";

export const nameOf = (agent: Pick<Figure, "id" | "name" | "kind">): string =>
  agent.name ?? `${agent.kind} ${agent.id.slice(-4)}`;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** All that the picture shows of it, for a screen reader and a tooltip. */
export function describe(agent: Member, parent: string | null): string {
  const status =
    statusWords(agent, agent.stale) +
    (agent.status === "blocked" && agent.dialog ? ` (${agent.dialog})` : "");
  const parts = [nameOf(agent), status, `${agent.kind} on ${agent.host}`, ...agent.roles];
  if (parent) parts.push(`child of ${parent}`);
  if (agent.otherTask) parts.push("Other task");
  return parts.join(", ");
}
