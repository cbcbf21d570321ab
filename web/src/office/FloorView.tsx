// One host's floor: its rooms, its signs, and its lights.

import { useComputed } from "@preact/signals";
import { Power, PowerOff, Users } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { LiveHost } from "../api/generated";

import { counted, nameOf } from "../canvas/words";
import { agentsThen, everyone, hostsThen, isPlainTerminal } from "../world";
import { Hall, Lobby, RoomArt } from "./art/Rooms";
import { at } from "./art/Things";
import { DeskButton, desksIn, keyOf, occupantOf } from "./Desks";
import type { Floor, Room } from "./plan";

/** Neighbours in this list go well together. */
const HUES = [225, 20, 160, 300, 75, 190, 345, 125];
const STATES: Record<LiveHost["state"], string> = {
  online: "Online",
  offline: "Offline",
  revoked: "Revoked",
  unknown: "Out of reach",
};

const stateOf = (host: string): LiveHost["state"] => hostsThen.value.get(host)?.state ?? "unknown";

/** All of a floor that stays as it is: its walls and furniture. */
export function FloorScenery({ floor }: { floor: Floor }) {
  const { host, x, y, width, height, rooms } = floor;
  const light = useComputed(() => (stateOf(host) === "online" ? "art" : "art unlit"));
  const paint = (room: Room) => ({ "--hue": HUES[(room.desks[0]?.seat[0]?.paint ?? 0) % HUES.length] });
  return (
    <svg
      class={light}
      style={{ left: `${x}px`, top: `${y}px` }}
      width={width}
      height={height}
      aria-hidden="true"
    >
      <rect width={width} height={height + 1} fill="var(--facade)" />
      <path d={`M-4 0h${width + 8}v4H-4z`} fill="var(--cornice)" />
      {floor.storeys ? <Lobby floor={floor} /> : <Hall floor={floor} />}
      {rooms.map((room) => (
        <g
          key={at(room)}
          class={room.cabin < 0 ? "room lobby" : "room"}
          style={paint(room)}
          transform={at(room)}
        >
          <RoomArt room={room} seed={`${host} ${room.cabin} ${room.y}`} />
        </g>
      ))}
    </svg>
  );
}

export function FloorView({ floor }: { floor: Floor }) {
  const { host, x, y, width, height, rooms } = floor;
  const state = useComputed(() => stateOf(host)).value;
  const inside = useMemo(() => {
    return (
      <>
        <div class="darkness" />
        {rooms
          .filter((room) => room.cabin >= 0)
          .map((room) => (
            <CabinView key={desksIn(room).map(keyOf).join()} room={room} />
          ))}
      </>
    );
  }, [floor]);
  return (
    <section
      class="floor"
      style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` }}
      data-host={host}
      data-state={state}
      aria-label={`${host}, ${STATES[state]}`}
    >
      <Fascia host={host} state={state} />
      {inside}
    </section>
  );
}

function Fascia({ host, state }: { host: string; state: LiveHost["state"] }) {
  const count = useComputed(
    () =>
      [...agentsThen.value.values()].filter(
        (each) => each.host === host && !each.archived && !each.otherTask && !isPlainTerminal(each),
      ).length,
  );
  const isThisHost = useComputed(() => hostsThen.value.get(host)?.this_host);
  const Icon = state === "online" ? Power : PowerOff;
  return (
    <p class="fascia">
      <b class="clip">{host}</b>
      <span class="fascia-state">
        <Icon class="icon" size="1em" strokeWidth={2.6} />
        {STATES[state]}
      </span>
      <span class="fascia-note clip">
        {counted(count.value, "agent")}
        {isThisHost.value && " · this host"}
      </span>
    </p>
  );
}

/** A room without its team's lead in it has a sign that says whose it is, and where they are. */
function CabinView({ room }: { room: Room }) {
  const label = useComputed(() => {
    for (const desk of room.desks) {
      const agent = occupantOf(desk.seat);
      const lead = everyone.value.get(desk.seat.find((stay) => stay.id === agent?.id)?.team ?? "");
      if (agent && lead) return `${nameOf(lead)}${lead.host === agent.host ? "" : `@${lead.host}`}`;
    }
    return null;
  }).value;
  const hasLead = useComputed(() => room.desks.some((desk) => desk.isLead && occupantOf(desk.seat))).value;
  return (
    // biome-ignore lint/a11y/useSemanticElements: a cabin is not a part of a form
    <div role="group" aria-label={label ? `Cabin of ${label}` : "Empty cabin"}>
      {label && !hasLead && (
        <p
          class="cabin-sign"
          style={{ left: `${room.x + 12}px`, top: `${room.y}px`, maxWidth: `${room.width - 24}px` }}
        >
          <Users class="icon" size="1em" />
          <span class="clip">with {label}</span>
        </p>
      )}
      {desksIn(room).map((desk) => (
        <DeskButton key={keyOf(desk)} desk={desk} room={room} />
      ))}
    </div>
  );
}
