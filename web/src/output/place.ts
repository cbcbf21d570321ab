// What the Output view has open.

import { batch, computed, signal } from "@preact/signals";
import { chooseTask, isNarrow, showPanel, task, view } from "../state";

/** This stands where an artifact's name would, which never starts with a dot. */
export const ALL_NOTES = ".notes";

const byTask = signal<ReadonlyMap<string, string | null>>(new Map());

export const chosen = computed(() => byTask.value.get(task.value) ?? null);

export function choose(name: string | null, within = task.value): void {
  byTask.value = new Map(byTask.value).set(within, name);
}

/** Opens an artifact in the Output view, from anywhere in the page. */
export function showArtifact(within: string, name: string): void {
  batch(() => {
    chooseTask(within);
    choose(name);
    view.value = "output";
    if (isNarrow.value) showPanel(null);
  });
}
