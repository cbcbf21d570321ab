// The Task as a graph: agents as nodes, and their messages as edges.

import { keysOf } from "../ui/choices";
import "./graph.css";
import { computed } from "@preact/signals";

import { along } from "../canvas/geometry";
import { EnvelopeKey, type Heap, KeyList, Pile, Sign } from "../canvas/Signs";
import { type Route, Sky } from "../canvas/Sky";
import { Stage } from "../canvas/Stage";
import { waiting } from "../canvas/waiting";
import { nameOf } from "../canvas/words";
import { selection, task } from "../state";
import { LOOKS } from "../ui/status";
import { PERSON } from "../world";
import type { Leg, Place } from "../world/journey";
import { Avatars } from "./Avatars";
import { bow, chart } from "./chart";
import { Conversations, Jobs, Lineage } from "./Edges";
import { AgentNode, PersonNode } from "./Nodes";

const hasSelection = computed(() => selection.value !== null);

export function GraphView() {
  const { width, height, places } = chart.value;
  return (
    <Stage name="Graph" size={{ width, height }} subject={task.value} legend={<GraphKey />}>
      <div class="nodes">
        <Avatars />
        {[...places].map(([id, point]) =>
          id === PERSON ? <PersonNode key={id} {...point} /> : <AgentNode key={id} id={id} {...point} />,
        )}
        <Piles />
      </div>
      {/* biome-ignore lint/a11y/useSemanticElements: a drawing has no fieldset */}
      <svg
        class="art"
        width={width}
        height={height}
        role="group"
        aria-label="Conversations and jobs"
        data-dimmed={hasSelection}
      >
        <Conversations />
        <Lineage />
        <Jobs />
      </svg>
      <Sky routeOf={routeOf} />
    </Stage>
  );
}

const SHARES: Record<Place, number> = { sender: 0, door: 0.8, receiver: 1 };

/** The part of its edge that a flight covers. */
function routeOf({ message, ...flight }: Leg): Route | null {
  const whole = bow(message.from.id, message.to.id);
  if (!whole) return null;
  const [start, end] = [SHARES[flight.from], SHARES[flight.to]];
  const [from, middle, to] = [
    along(...whole, start),
    along(...whole, (start + end) / 2),
    along(...whole, end),
  ];
  return [from, { x: 2 * middle.x - (from.x + to.x) / 2, y: 2 * middle.y - (from.y + to.y) / 2 }, to];
}

/** Envelopes wait beside their receiver, or their sender until they are sent. Failures are on the edges. */
function Piles() {
  const heaps = new Map<string, Heap>();
  for (const each of waiting.value) {
    const party = each.place === "sender" ? each.message.from : each.message.to;
    const point = chart.value.places.get(party.id);
    if (!point || each.stamp === "failed") continue;
    const where = `${each.place === "sender" ? "from" : "for"} ${party.id === PERSON ? "you" : nameOf(party)}`;
    const heap = heaps.get(party.id) ?? { x: point.x - 36, y: point.y - 8, where, envelopes: [] };
    heaps.set(party.id, heap);
    heap.envelopes.push(each);
  }
  return (
    <>
      {[...heaps].map(([id, heap]) => (
        <Pile key={id} heap={heap} />
      ))}
    </>
  );
}

function GraphKey() {
  const line = (name: string, d: string, width?: number, failed?: true) => (
    <svg width="34" height="14" aria-hidden="true">
      <g class="edge" data-failed={failed}>
        <path class={`pen ${name}`} d={d} stroke-width={width} />
      </g>
    </svg>
  );
  return (
    <>
      <KeyList
        title="Lines"
        entries={[
          [line("edge-line", "M3 7h28", 1.5), "A few messages"],
          [line("edge-line", "M4 7h26", 6), "Many messages"],
          [line("lineage-line", "M3 7h28m-7-4.5l7 4.5l-7 4.5"), "Parent to child"],
          [line("job-line", "M3 7h28"), "Open job"],
          [line("edge-line", "M3 7h28", 3, true), "Some failed"],
        ]}
      />
      <KeyList
        title="Agents"
        entries={keysOf(LOOKS).map((look) => [<Sign key={look} look={look} />, LOOKS[look].word])}
      />
      <EnvelopeKey />
    </>
  );
}
