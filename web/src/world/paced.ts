// The agents for lists that are read rather than watched.

import { computed, effect, signal } from "@preact/signals";
import { agentsThen, moment, type World } from "./world";

/** Nobody reads faster than this, and the frames in between are left to the picture. */
const PACE = 150;

const held = signal<World["agents"] | null>(null);

/** As `agentsThen`, but while the moment moves through the past it follows in steps. */
export const agentsPaced = computed(() => held.value ?? agentsThen.value);

let timer: number | undefined;

/** Shows the moment as it is, and lets go once it has stood still. */
function hold(): void {
  const shown = moment.peek();
  held.value = agentsThen.peek();
  timer = setTimeout(() => (moment.peek() === shown ? letGo() : hold()), PACE);
}

function letGo(): void {
  clearTimeout(timer);
  timer = undefined;
  held.value = null;
}

effect(() => {
  if (moment.value === null) letGo();
  else if (timer === undefined) hold();
});
