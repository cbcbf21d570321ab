// The launches and routines of every Task and host, kept fresh.

import { computed, effect, signal } from "@preact/signals";
import type { RoutineView } from "../api/generated";
import { run } from "../api/operations";
import { agents, connections, revisions } from "../state";
import { isPlainTerminal } from "../world";

/** Two hosts may have given out one name, so an operation gets the id. */
export const named = ({ id, task }: RoutineView) => ({ name: id, task });

/** After a failure, `list` is still the last one that was read. */
export const routines = signal<{ list?: RoutineView[]; error?: unknown }>({});

/** Each run's routine, by the id of the run's terminal or message. */
export const routineOfRun = computed(
  () =>
    new Map(routines.value.list?.flatMap((routine) => routine.runs.map(({ id }) => [id, routine] as const))),
);

/** This changes when the routines must be read again. A run's result is on its terminal's card. */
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
