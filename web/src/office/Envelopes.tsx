// The office's envelopes, in the air and in piles, and the lines of the selected agent's family.

import { computed } from "@preact/signals";
import type { HistoryMessage, Party } from "../api/generated";

import { curve, lob, type Point } from "../canvas/geometry";
import { type Heap, Pile } from "../canvas/Signs";
import type { Route } from "../canvas/Sky";
import { type Waiting, waiting } from "../canvas/waiting";
import { nameOf } from "../canvas/words";
import { selection } from "../state";
import { agentsThen, type Member, PERSON } from "../world";
import type { Leg, Place } from "../world/journey";
import { places, plan } from "./arrangement";
import { doorOf } from "./plan";

type Spot = Point & { where: string };

function door(host: string): Spot | null {
  const floor = plan.value.floors.find((each) => each.host === host);
  return floor ? { ...doorOf(floor), where: `at the door of ${host}` } : null;
}

function deskOf(id: string): Point | undefined {
  const agent = agentsThen.value.get(id);
  return id === PERSON || (agent && !agent.archived) ? places.value.get(id) : undefined;
}

/** Whoever has no desk here, such as an agent of another Task, is reached through its host's door. */
function tray(party: Party): Spot | null {
  const desk = deskOf(party.id);
  const where = party.id === PERSON ? "on your table" : `on the desk of ${nameOf(party)}`;
  return desk ? { x: desk.x + 27, y: desk.y - 7, where } : door(party.host);
}

function spotOf(message: HistoryMessage, place: Place): Spot | null {
  if (place === "door") return door(message.to.host);
  return tray(place === "sender" ? message.from : message.to);
}

export function routeOf({ message, ...flight }: Leg): Route | null {
  const [from, to] = [spotOf(message, flight.from), spotOf(message, flight.to)];
  return from && to && [from, lob(from, to), to];
}

const heaps = computed(() => {
  const byPlace = new Map<string, Heap>();
  for (const each of waiting.value) {
    const spot = spotOf(each.message, each.place);
    if (!spot) continue;
    const key = `${spot.x} ${spot.y}`;
    const heap = byPlace.get(key) ?? { ...spot, envelopes: [] as Waiting[] };
    byPlace.set(key, heap);
    heap.envelopes.push(each);
  }
  return [...byPlace];
});

export function Piles() {
  return (
    <>
      {heaps.value.map(([key, heap]) => (
        <Pile key={key} heap={heap} />
      ))}
    </>
  );
}

/** An agent that sits with its team's lead needs no line, since the cabin shows whose child it is. */
function sitsWithLead(agent: Member): boolean {
  const parent = agentsThen.value.get(agent.parent ?? "");
  return parent?.host === agent.host && parent.parent === null;
}

/** From the selected agent to its parent and its children, or between the ends of the selected edge. */
const ties = computed(() => {
  const chosen = selection.value;
  if (!chosen) return "";
  const pairs =
    chosen.type === "edge"
      ? [[chosen.a, chosen.b]]
      : [...agentsThen.value.values()]
          .filter((agent) => (agent.id === chosen.id || agent.parent === chosen.id) && !sitsWithLead(agent))
          .map((agent) => [agent.parent ?? "", agent.id]);
  return pairs
    .map((pair) => {
      const [from, to] = pair.map(deskOf).map((desk) => desk && { x: desk.x - 16, y: desk.y - 62 });
      return from && to ? curve(from, lob(from, to), to) : "";
    })
    .join("");
});

export function Ties() {
  return (
    <svg class="art ties" width="1" height="1" aria-hidden="true">
      <path class="pen" d={ties.value} stroke="#fff" stroke-width="6" />
      <path class="pen" d={ties.value} stroke="#5a50e6" stroke-width="3.5" />
    </svg>
  );
}
