// The operations that share a Task between two accounts, and the words for their results.

import type { Share, TaskRole } from "../api/types";
import { tasks } from "../state";

export interface Offer {
  task: string;
  user: string;
  role: TaskRole;
}

declare module "../api/operations" {
  interface Operations {
    task_share: [
      { name: string; role: string; user?: string },
      Share & { token: string; warning: string | null },
    ];
    /** A preview gives the offer, and changes nothing. */
    task_join: [
      { token: string; name?: string; user?: string; preview?: true; yes?: true },
      Offer | { name: string },
    ];
    task_unshare: [{ name: string; who?: string }, { pending: boolean }];
  }
}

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
