// Words for how a Task is shared.

import { tasks } from "../state";

export const ABILITIES = {
  viewer: "Sees its agents, events, notes and artifacts, and reads its chat agents.",
  editor: "Also writes notes, publishes artifacts and starts agents of their own in it.",
};

/** Such as "shared with bob", or null for a Task that only this account has. */
export function sharingOf(name: string): string | null {
  const { role, shares = [] } = tasks.value.get(name) ?? {};
  const users = [...new Set(shares.flatMap((share) => share.user ?? []))];
  if (users.length === 0) return null;
  const ending = shares.some((share) => share.pending) ? " (end pending)" : "";
  if (role !== "owner") return `shared by ${users[0]}${ending}`;
  return `shared with ${users.length > 2 ? `${users.length} people` : users.join(" and ")}${ending}`;
}
