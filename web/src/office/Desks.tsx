// The button over a desk, which carries the name and the sign.

import { useComputed } from "@preact/signals";
import { CornerDownRight } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { Name, Sign } from "../canvas/Signs";
import { describe, nameOf } from "../canvas/words";
import { openAgent, selection } from "../state";
import { LOOKS, lookOf, statusWords } from "../ui/status";
import { agentsThen, everyone, type Member } from "../world";
import type { Desk, Room } from "./plan";
import type { Seat } from "./seating";

export function occupantOf(seat: Seat): Member | undefined {
  return seat.map((stay) => agentsThen.value.get(stay.id)).findLast((agent) => agent && !agent.archived);
}

export const desksIn = (room: Room): Desk[] => room.desks.filter((desk) => desk.seat.length);

/** The button must be keyed by `keyOf`, since its computed values would not notice a change of seat. */
export function DeskButton({ desk, room }: { desk: Desk; room: Room }) {
  const occupant = useComputed(() => occupantOf(desk.seat));
  const isSelected = useComputed(
    () => selection.value?.type === "agent" && selection.value.id === occupant.value?.id,
  );
  const parentName = useComputed(() => {
    const parent = everyone.value.get(occupant.value?.parent ?? "");
    return parent ? nameOf(parent) + (parent.host === occupant.value?.host ? "" : `@${parent.host}`) : null;
  });
  const corner = useMemo(() => <CornerDownRight class="icon" size="1em" />, []);
  const agent = occupant.value;
  if (!agent) return null;
  const look = lookOf(agent);
  const label = describe(agent, parentName.value);
  // The cabin shows the team, so only a parent that is not the team's lead has to be named.
  const isGrandchild = parentName.value && agent.parent !== desk.seat.find(({ id }) => id === agent.id)?.team;
  const place = { left: `${room.x + desk.x}px`, top: `${room.y + desk.y}px` };
  return (
    <>
      <button
        type="button"
        class="desk"
        style={place}
        tabIndex={-1}
        data-rove="agent"
        data-agent={agent.id}
        data-look={look}
        data-seat={desk.isLead ? "lead" : "pod"}
        data-tone={agent.stale ? "grey" : LOOKS[look].tone}
        aria-label={label}
        aria-pressed={isSelected.value}
        title={label}
        onClick={() => {
          selection.value = { type: "agent", id: agent.id };
        }}
        onDblClick={() => openAgent(agent.id)}
      >
        <Sign look={look} stale={agent.stale} />
        <span class="plate">
          <Name name={nameOf(agent)} /> <span class="clip">{statusWords(agent, agent.stale)}</span>
        </span>
      </button>
      {isGrandchild && (
        <span class="lineage" style={place} aria-hidden="true">
          {corner}
          <span class="clip">{parentName.value}</span>
        </span>
      )}
    </>
  );
}

export const keyOf = (desk: Desk): string => desk.seat.map((stay) => stay.id).join();
