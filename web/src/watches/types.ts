// Pull request watches, as the daemon describes them.

export type Outcome =
  "checks_passed" | "checks_failed" | "reviewed" | "merged" | "closed" | "failed" | "expired" | "agent_gone";

export const UNTIL = {
  any: "its checks finish or a review arrives",
  checks: "its checks finish",
  review: "a review arrives",
};

export interface Watch {
  id: string;
  task: string;
  /** OWNER/REPO#NUMBER */
  pull: string;
  url: string;
  until: keyof typeof UNTIL;
  agent: { id: string; name: string | null; host: string };
  /** The host whose token asks GitHub. */
  via: string;
  state: "watching" | Outcome;
  progress: string;
  /** What went wrong at the last look. */
  trouble: string | null;
  created_at: string;
  ended_at: string | null;
}

declare module "../api/operations" {
  interface Operations {
    watch_list: [{ task: string }, Watch[]];
    watch_add: [{ pull: string; until: string; target: string; via?: string }, Watch];
    watch_remove: [{ id: string; task: string }, Watch];
  }
}
