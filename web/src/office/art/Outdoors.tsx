// What is around the floors, and the gradients that the whole drawing uses.

import type { Plan } from "../plan";
import { Park } from "./Park";
import { Street } from "./Street";

function Gradients() {
  const stops = (id: string, from: string, to: string) => (
    <linearGradient id={id} x2="0" y2="1">
      <stop stop-color={from} />
      <stop offset="1" stop-color={to} />
    </linearGradient>
  );
  return (
    <defs>
      {stops("pane", "var(--pane-top)", "var(--pane-foot)")}
      {stops("boards", "var(--boards-far)", "var(--boards-near)")}
      {stops("lamplight", "var(--lamplight)", "#ffe9a800")}
    </defs>
  );
}

export function Outdoors({ plan }: { plan: Plan }) {
  return (
    <svg class="art" width={plan.width} height={plan.height} aria-hidden="true">
      <Gradients />
      {plan.layout === "building" ? <Street plan={plan} /> : <Park plan={plan} />}
    </svg>
  );
}
