// The rooms of a floor, seen through the missing front wall: everything but the desks and the people.

import { chance, pick } from "../../canvas/chance";
import { range } from "../../canvas/geometry";
import {
  DESK_TOP,
  type Desk,
  FASCIA,
  type Floor,
  LEAD,
  LOBBY,
  MARGIN,
  OUTER_WALL,
  POD,
  ROOM,
  type Room,
  WALL,
} from "../plan";
import {
  at,
  Bookcase,
  Cooler,
  Kitchenette,
  Lamp,
  Picture,
  Plant,
  Shelf,
  Sofa,
  WallClock,
  Whiteboard,
  Window,
} from "./Things";

/** How far in the back wall's corners appear. */
const DEPTH = { side: 11, ceiling: 7, floor: 42 };
const SKIRTING = ROOM - DEPTH.floor;

/** Walls, ceiling and floorboards, in perspective. */
function Shell({ width, height = ROOM }: { width: number; height?: number }) {
  const { side, ceiling } = DEPTH;
  const [right, foot] = [width - side, height - Math.round(height * (DEPTH.floor / ROOM))];
  const count = Math.max(3, Math.round(width / 26));
  const boards = range(count - 1).map((i) => {
    const share = (i + 1) / count;
    return `M${(side + share * (right - side)).toFixed(1)} ${foot}L${(share * width).toFixed(1)} ${height}`;
  });
  return (
    <>
      <rect width={width} height={height} fill="var(--wall)" />
      <path d={`M${side} ${foot - 5}H${right}v5H${side}z`} fill="var(--trim)" />
      <path
        d={`M0 0L${side} ${ceiling}V${foot}L0 ${height}zM${width} 0L${right} ${ceiling}V${foot}L${width} ${height}z`}
        fill="var(--side-wall)"
      />
      <path d={`M0 0H${width}L${right} ${ceiling}H${side}z`} fill="var(--ceiling)" />
      <path d={`M${side} ${foot}H${right}L${width} ${height}H0z`} fill="url(#boards)" />
      <path d={boards.join("")} stroke="#7a4a2420" />
    </>
  );
}

function LeadCorner({ desk: { x }, seed }: { desk: Desk; seed: string }) {
  return (
    <>
      <Window x={x} y={58} width={108} height={62} seed={seed} />
      <path
        d={`M${x - 63} 22h17q1 34-11 50q3 12 2 28h-8zM${x + 63} 22h-17q-1 34 11 50q-3 12-2 28h8z`}
        fill="var(--accent-wall)"
      />
      <path class="pen" d={`M${x - 66} 22h132`} stroke="#8d6346" stroke-width="2.5" />
      <path d={`M${x - 64} ${ROOM - 27}h128l9 24h-146z`} fill="var(--accent-wall)" opacity=".75" />
      <Plant x={x - 52} y={DESK_TOP - 4} scale={0.48} seed={seed} />
    </>
  );
}

function Pod({ desk: { x }, index, seed }: { desk: Desk; index: number; seed: string }) {
  const Hanging = pick([Shelf, Picture, Whiteboard, WallClock, Shelf, Picture], seed);
  return (
    <>
      {index % 2 ? (
        <Hanging x={x} y={Hanging === Shelf ? 42 : 34} seed={seed} />
      ) : (
        <Window x={x} y={34} width={62} height={30} seed={seed} />
      )}
      <path
        d={`M${x - 49} ${SKIRTING + 14}V72q0-11 11-11h76q11 0 11 11V${SKIRTING + 14}z`}
        fill="var(--felt)"
        stroke="var(--felt-edge)"
        stroke-width="2.5"
      />
      <path d={`M${x - 43} 70l8-1l1 8l-8 1z`} fill={pick(["#ffe07a", "#ffc2c7", "#fffaf0"], `note${seed}`)} />
    </>
  );
}

/** Furniture for a stretch of floor that has no desks. */
function Corner({ from, to, seed }: { from: number; to: number; seed: string }) {
  const count = Math.floor((to - from) / 112);
  const foot = SKIRTING + 14;
  if (count === 0) {
    const x = (from + to) / 2;
    if (to - from >= 84) {
      return (
        <>
          {chance(seed) < 0.5 ? (
            <Bookcase x={x - 8} y={foot - 4} seed={seed} />
          ) : (
            <Cooler x={x - 14} y={foot} />
          )}
          <Plant x={x + 25} y={foot + 12} seed={seed} scale={0.9} />
          <WallClock x={x} y={32} />
        </>
      );
    }
    return to - from >= 26 ? <Plant x={x} y={foot + 6} seed={seed} /> : null;
  }
  const first = Math.floor(chance(seed) * 2);
  return (
    <>
      {range(count).map((i) => {
        const x = from + ((i + 0.5) * (to - from)) / count;
        const Furniture = SETS[(first + i) % SETS.length] as (typeof SETS)[0];
        return <Furniture key={i} x={x} y={foot} seed={seed + i} />;
      })}
    </>
  );
}

type SetProps = { x: number; y: number; seed: string };

const SETS = [
  ({ x, y, seed }: SetProps) => (
    <>
      <Shelf x={x} y={56} seed={seed} />
      <Kitchenette x={x} y={y} />
    </>
  ),
  ({ x, y, seed }: SetProps) => (
    <>
      <Window x={x} y={56} width={80} height={54} seed={seed} />
      <Sofa x={x} y={y + 6} seed={seed} />
    </>
  ),
  ({ x, y, seed }: SetProps) => (
    <>
      <Bookcase x={x - 14} y={y - 4} seed={seed} />
      <Plant x={x + 34} y={y + 6} seed={seed} />
    </>
  ),
  ({ x, y, seed }: SetProps) => (
    <>
      <Window x={x} y={56} width={80} height={54} seed={seed} />
      <Cooler x={x - 22} y={y + 2} />
      <Plant x={x + 22} y={y + 8} seed={seed} scale={0.8} />
    </>
  ),
];

export function RoomArt({ room, seed }: { room: Room; seed: string }) {
  const taken = room.desks.filter((desk) => desk.seat.length);
  const last = taken.at(-1);
  const end = last ? last.x + (last.isLead ? LEAD : POD) / 2 : MARGIN;
  const lamps = taken.filter(
    (desk, index) => !desk.isLead && index % 2 === taken.length % 2 && desk !== last,
  );
  return (
    <>
      <Shell width={room.width} />
      {taken.map((desk, index) =>
        desk.isLead ? (
          <LeadCorner key={desk.x} desk={desk} seed={seed} />
        ) : (
          <Pod key={desk.x} desk={desk} index={index} seed={seed + index} />
        ),
      )}
      {end + 112 <= room.width - MARGIN && <Lamp x={(end + room.width - MARGIN) / 2} y={0} reach={130} />}
      <Corner from={end} to={room.width - MARGIN} seed={seed} />
      {lamps.map((desk) => (
        <Lamp key={desk.x} x={desk.x + POD / 2} y={3} reach={130} />
      ))}
    </>
  );
}

function Door({ foot, height }: { foot: number; height: number }) {
  const [x, top] = [LOBBY / 2, foot - height];
  return (
    <>
      <path
        d={`M${x - 22} ${foot}V${top + 22}a22 22 0 0 1 44 0V${foot}z`}
        fill="var(--door)"
        stroke="var(--trim)"
        stroke-width="3.5"
      />
      <circle cx={x} cy={top + 23} r="9.5" fill="url(#pane)" stroke="#f2c96b" stroke-width="2" />
      <path
        class="pen"
        d={`M${x + 14} ${top + height * 0.6}h.1M${x - 7} ${top + height * 0.72}h12`}
        stroke="#f2c96b"
        stroke-width="4"
      />
      <path d={`M${x - 24} ${foot + 5}h48l4 ${height / 5}h-56z`} fill="#b5634c" />
    </>
  );
}

const Stairs = () => (
  <>
    <path d={`M11 ${SKIRTING + 8}${"v-13h8.9".repeat(7)}V${SKIRTING + 8}z`} fill="#c08a58" />
    <path
      class="pen"
      d={`M12 ${SKIRTING - 30}L72 ${SKIRTING - 116}M15 ${SKIRTING - 33}v27M33 ${SKIRTING - 59}v27M51 ${SKIRTING - 85}v27M68 ${SKIRTING - 110}v27`}
      stroke="#7a5238"
      stroke-width="2.2"
    />
  </>
);

export function Lobby({ floor }: { floor: Floor }) {
  return (
    <>
      {range(floor.storeys).map((storey) => (
        <g
          key={storey}
          class="room lobby"
          transform={at({ x: OUTER_WALL, y: FASCIA + storey * (ROOM + WALL) })}
        >
          <Shell width={LOBBY} />
          {storey === floor.entrance ? <Door foot={SKIRTING} height={84} /> : <Stairs />}
          {storey === floor.entrance && <Lamp x={LOBBY / 2} y={2} reach={84} />}
        </g>
      ))}
    </>
  );
}

/** A floor on which this Task has nobody is one low hall. */
export function Hall({ floor }: { floor: Floor }) {
  const [width, height] = [floor.width - 2 * OUTER_WALL, floor.height - FASCIA - WALL];
  const bays = Math.floor((width - LOBBY - 10) / 120);
  return (
    <g class="room lobby" transform={at({ x: OUTER_WALL, y: FASCIA })}>
      <Shell width={width} height={height} />
      <Door foot={69} height={54} />
      {range(bays).map((bay) => {
        const x = LOBBY + ((bay + 0.5) * (width - LOBBY - 10)) / bays;
        return (
          <g key={bay}>
            <Window x={x - 8} y={35} width={66} height={32} seed={floor.host + bay} />
            {bay % 2 === 0 && <Plant x={x + 46} y={80} scale={0.7} seed={floor.host + bay} />}
          </g>
        );
      })}
    </g>
  );
}
