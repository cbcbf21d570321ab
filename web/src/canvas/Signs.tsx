// The signs that both views use: for a status, and for envelopes that wait.

import type { MessageKind } from "../api/generated";
import { keysOf } from "../ui/choices";
import "./signs.css";
import type { ComponentChildren } from "preact";
import { selection } from "../state";
import { StatusShape } from "../ui/StatusMark";
import { LOOKS, type Look } from "../ui/status";
import { Envelope, STAMPS, type Stamp } from "./Envelope";
import type { Point } from "./geometry";
import type { Waiting } from "./waiting";
import { counted } from "./words";

export function Sign({ look, stale = false }: { look: Look; stale?: boolean }) {
  return (
    <span class="sign" data-tone={stale ? "grey" : LOOKS[look].tone}>
      <StatusShape look={look} />
    </span>
  );
}

/** A long name wraps or is cut before its last word, since siblings often differ only there. */
export function Name({ name }: { name: string }) {
  const cut = name.length > 8 ? Math.max(0, name.search(/(?<=[-_. ])[^-_. ]+$|\d+$/)) : 0;
  return (
    <b class="name">
      {cut > 0 && <span class="clip">{name.slice(0, cut)}</span>}
      <span class="clip">{name.slice(cut)}</span>
    </b>
  );
}

export interface Heap extends Point {
  /** As in "at ada's desk". */
  where: string;
  envelopes: Waiting[];
}

/** The envelopes that lie in one place, counted by stamp. Each count opens the oldest one's conversation. */
export function Pile({ heap }: { heap: Heap }) {
  return (
    <div class="pile" style={{ left: `${heap.x}px`, top: `${heap.y}px` }}>
      {keysOf(STAMPS).map((stamp) => {
        const envelopes = heap.envelopes.filter((each) => each.stamp === stamp);
        const oldest = envelopes[0]?.message;
        if (!oldest) return null;
        const label = `${counted(envelopes.length, "message")} ${STAMPS[stamp].words}, ${heap.where}`;
        return (
          <button
            key={stamp}
            type="button"
            tabIndex={-1}
            data-rove="agent"
            data-stamp={stamp}
            data-tone={STAMPS[stamp].tone}
            aria-label={label}
            title={label}
            onClick={() => {
              selection.value = { type: "edge", a: oldest.from.id, b: oldest.to.id };
            }}
          >
            <Envelope stamp={stamp} />
            {envelopes.length > 1 && <b>{envelopes.length}</b>}
          </button>
        );
      })}
    </div>
  );
}

export function KeyList({ title, entries }: { title: string; entries: [ComponentChildren, string][] }) {
  return (
    <>
      <h3>{title}</h3>
      <ul>
        {entries.map(([picture, words]) => (
          <li key={words}>
            <span class="legend-picture" aria-hidden="true">
              {picture}
            </span>
            {words}
          </li>
        ))}
      </ul>
    </>
  );
}

const KINDS: [MessageKind, string][] = [
  ["request", "Request"],
  ["reply", "Reply"],
  ["notice", "Notice"],
  ["created", "Created"],
];
const HOLDUPS: [Stamp, string][] = [
  ["unsent", "Not yet sent"],
  ["queued", "Queued for its host"],
  ["gate", "Waiting at the gate"],
  ["unread", "Unread, for you"],
  ["held", "Held: a loop"],
  ["failed", "Not delivered"],
];

export function EnvelopeKey() {
  return (
    <>
      <KeyList
        title="On its way"
        entries={KINDS.map(([kind, words]) => [<Envelope key={kind} kind={kind} />, words])}
      />
      <KeyList
        title="Held up"
        entries={HOLDUPS.map(([stamp, words]) => [<Envelope key={stamp} stamp={stamp} />, words])}
      />
    </>
  );
}
