// Where the person is looking: the Task, the view, and what is selected or open.

import { batch, computed, signal } from "@preact/signals";
import { agents, tasks } from "./present";
import { storedChoice } from "./stored";

/** An edge's ends are party ids. The person is `person`. */
export type Selection = null | { type: "agent"; id: string } | { type: "edge"; a: string; b: string };

const chosenTask = signal(new URLSearchParams(location.search).get("task"));

export const task = computed(() => chosenTask.value ?? "main");
export const taskNames = computed(() => {
  const inUse = [...agents.value.values()].map((agent) => agent.task);
  return [...new Set([task.value, ...tasks.value.keys(), ...inUse])].sort();
});
export const view = storedChoice("view", ["office", "graph", "board", "output", "automation"]);
export const selection = signal<Selection>(null);
/** The agent whose transcript and terminal are on show. */
export const opened = signal<string | null>(null);

export function chooseTask(name: string): void {
  if (name === task.value) return;
  const address = new URL(location.href);
  address.searchParams.set("task", name);
  history.replaceState(null, "", address);
  batch(() => {
    chosenTask.value = name;
    selection.value = null;
  });
}

export function openAgent(id: string): void {
  opened.value = id;
}
