// An envelope, with a seal for its kind or a stamp for what holds it up.

import { useMemo } from "preact/hooks";
import type { MessageKind } from "../api/generated";

export type Stamp = "unsent" | "queued" | "gate" | "unread" | "held" | "failed";

export const STAMPS: Record<Stamp, { words: string; tone: string; path: string }> = {
  unsent: { words: "not yet sent", tone: "grey", path: "M0 3V-3M-2.5-.5L0-3L2.5-.5" },
  queued: { words: "queued", tone: "blue", path: "M0-3V0L2.2 1.6" },
  gate: { words: "waiting at the gate", tone: "amber", path: "M-2.2-3H2.2L-2.2 3H2.2Z" },
  unread: { words: "unread", tone: "amber", path: "M0-3v3.4M0 3v.1" },
  held: { words: "held by the loop guard", tone: "violet", path: "M-1.5-2.5v5M1.5-2.5v5" },
  failed: { words: "not delivered", tone: "red", path: "M-2.2-2.2L2.2 2.2M2.2-2.2L-2.2 2.2" },
};

const SEALS: Record<MessageKind, string> = {
  request: "M0-2.5a3.5 3.5 0 1 0 .1 0Z",
  reply: "M-4.5 1L3-3.2V5.2Z",
  notice: "M-3-2h6v6h-6Z",
  created: "M-1.3-3h2.6v2.7H4v2.6H1.3V5h-2.6V2.3H-4V-.3h2.7Z",
};

/** A replay has many envelopes on each frame, so their nodes are reused, which lets Preact skip them. */
export function Envelope({ kind, stamp }: { kind?: MessageKind; stamp?: Stamp }) {
  return useMemo(() => drawing(kind, stamp), [kind, stamp]);
}

function drawing(kind?: MessageKind, stamp?: Stamp) {
  return (
    <svg
      class="envelope"
      data-kind={kind}
      data-tone={stamp && STAMPS[stamp].tone}
      viewBox="-15 -11 30 22"
      aria-hidden="true"
    >
      <rect class="envelope-paper" x="-13" y="-9" width="26" height="18" rx="3" />
      <path class="envelope-flap" d="M-12-7.5L0 2L12-7.5" />
      {kind && <path class="envelope-seal" d={SEALS[kind]} />}
      {stamp && (
        <g transform="translate(0 1)">
          <circle class="envelope-seal" r="6" />
          <path class="pen" d={STAMPS[stamp].path} stroke="#fff" stroke-width="1.4" />
        </g>
      )}
    </svg>
  );
}
