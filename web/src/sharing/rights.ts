// What the person may do in the current Task.

import { computed } from "@preact/signals";
import { readOnly, task, tasks } from "../state";

export const role = computed(() => tasks.value.get(task.value)?.role ?? "owner");

/** Whether to offer any control that changes the current Task: not to a read-only link, nor to a viewer. */
export const mayWrite = computed(() => !readOnly.value && role.value !== "viewer");
