/** What the person may do in the current Task. */

import { computed } from "@preact/signals";
import { readOnly } from "../state";

/** Whether to offer any control that changes the current Task: not to a read-only link, nor to a shared Task's viewer. */
export const mayWrite = computed(() => !readOnly.value);
