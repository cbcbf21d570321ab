// An agent's status, by shape and word as well as colour.

import { type HasStatus, LOOKS, type Look, lookOf, statusWords } from "./status";

/** It can stand in HTML or, with `x` and `y`, in a drawing. It takes the current colour. */
export function StatusShape({
  look,
  size = 13,
  x,
  y,
}: {
  look: Look;
  size?: number;
  x?: number;
  y?: number;
}) {
  return (
    <svg class="icon" x={x} y={y} width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path
        d={LOOKS[look].path}
        fill="none"
        stroke="currentColor"
        stroke-width="1.7"
        stroke-linecap="round"
        stroke-linejoin="round"
      />
    </svg>
  );
}

export function StatusMark({ agent, stale = false }: { agent: HasStatus; stale?: boolean }) {
  const look = lookOf(agent);
  return (
    <span
      class="chip status-mark"
      data-tone={stale ? "grey" : LOOKS[look].tone}
      title={stale ? "The last that was heard: its host can't be reached" : undefined}
    >
      <StatusShape look={look} size={12} />
      {statusWords(agent, stale)}
    </span>
  );
}
