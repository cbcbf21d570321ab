// The launches and routines of every Task and host, kept fresh.

import { computed, effect, signal } from "@preact/signals";
import { run } from "../api/operations";
import type { Party } from "../api/types";
import { agents, connections, revisions } from "../state";
import { isPlainTerminal } from "../world";

export interface Run {
  /** Of its terminal or its message. */
  id: string;
  time: string;
  /** `started`: its terminal is no longer there to say more. */
  state: "starting" | "started" | "running" | "exited" | "sent" | "failed" | "interrupted";
  exit_code: number | null;
  trouble: string | null;
}

export type Routine = {
  id: string;
  name: string;
  task: string;
  host: string;
  state: "proposed" | "approved" | "paused" | "declined";
  /** Of all that a person approves. */
  digest: string;
  /** The command or the prompt, with whatever can't be seen in it written as an escape. */
  shown: string;
  cron: string | null;
  zone: string | null;
  /** The schedule in words. */
  when: string | null;
  upcoming: string[];
  proposed_by: Party;
  proposed_at: string;
  /** Oldest first. */
  runs: Run[];
  skipped: number;
} & (
  | { type: "command"; command: string[]; cwd: string; shown_cwd: string }
  | { type: "prompt"; prompt: string; agent: string }
);

type Named = { name: string; task: string };
type Action = { command: string[]; host: string; cwd?: string } | { prompt: string; to: string };

declare module "../api/operations" {
  interface Operations {
    routine_list: [{ all: true }, Routine[]];
    routine_propose: [Named & Action & { cron?: string; zone?: string }, Routine];
    routine_approve: [Named & { digest: string }, Routine];
    routine_decline: [Named & { digest: string }, Routine];
    routine_pause: [Named, Routine];
    routine_run: [Named, Routine];
    routine_delete: [Named, Routine];
  }
}

/** Two hosts may have given out one name, so an operation gets the id. */
export const named = ({ id, task }: Routine): Named => ({ name: id, task });

/** A failure keeps the last list beside it. */
export const routines = signal<{ list?: Routine[]; error?: unknown }>({});

/** By the id of the terminal or message of each run. */
export const routineOfRun = computed(
  () =>
    new Map(routines.value.list?.flatMap((routine) => routine.runs.map(({ id }) => [id, routine] as const))),
);

/** A run's result is on its terminal's card. */
const stamp = computed(() => {
  const terminals = [...agents.value.values()].filter(isPlainTerminal);
  const states = terminals.map(({ id, status }) => `${id} ${status === "exited"}`);
  return connections.value && [connections.value, revisions.value.get("routine"), ...states].join();
});

let lastAsked = 0;

export async function readRoutines(): Promise<void> {
  const own = ++lastAsked;
  const next = await run("routine_list", { all: true }).then(
    ({ result }) => ({ list: result }),
    (error) => ({ list: routines.peek().list, error }),
  );
  if (own === lastAsked) routines.value = next;
}

export function followRoutines(): void {
  effect(() => {
    if (stamp.value) void readRoutines();
  });
}
