// Every desk, and whoever sits at it.

import { computed } from "@preact/signals";
import { type Sprite, Sprites } from "../canvas/Sprites";
import { lookOf } from "../ui/status";
import { plan } from "./arrangement";
import { Worker } from "./art/Worker";
import { desksIn, occupantOf } from "./Desks";
import { type Desk, type Floor, LEAD, POD, type Room } from "./plan";

function spriteOf(floor: Floor, room: Room, { x, y, seat, isLead }: Desk): Sprite {
  return {
    x: floor.x + room.x + x,
    y: floor.y + room.y + y,
    reach: { up: 84, down: 48, aside: (isLead ? LEAD : POD) / 2 },
    state() {
      const agent = occupantOf(seat);
      return agent ? `${agent.id} ${lookOf(agent)}` : "vacant";
    },
    draw() {
      const agent = occupantOf(seat);
      return <Worker id={agent?.id ?? ""} look={agent ? lookOf(agent) : null} isLead={isLead} />;
    },
  };
}

const sprites = computed(() =>
  plan.value.floors.flatMap((floor) =>
    floor.rooms.flatMap((room) => desksIn(room).map((desk) => spriteOf(floor, room, desk))),
  ),
);

export const People = () => <Sprites of={sprites} />;
