// The measurements of the office: rooms on a floor, and floors in a building or on a campus.

import type { Box, Point, Size } from "../canvas/geometry";
import type { Cabin, Seat } from "./seating";

export const POD = 104;
export const LEAD = 148;
export const LOBBY = 84;
/** A room's height, and that of its desk tops. */
export const ROOM = 166;
export const DESK_TOP = 115;
/** Between a room's side and its desks. */
export const MARGIN = 14;
export const WALL = 7;
export const OUTER_WALL = 11;
/** The band over a floor, which carries its host's name. */
export const FASCIA = 34;
/** The height of a floor on which this Task has nobody. */
const EMPTY_FLOOR = 92;
export const NARROWEST = 2 * MARGIN + LEAD + 2 * POD;
const TERRACE = 200;

export type Layout = "building" | "campus";

export interface Desk extends Point {
  seat: Seat;
  isLead: boolean;
}

/** A cabin, or one storey of a cabin too wide for the floor. Without desks it is a lounge. */
export interface Room extends Point {
  width: number;
  /** Which of its floor's cabins it belongs to. */
  cabin: number;
  /** Their places are within the room. A spare pod has an empty seat. */
  desks: Desk[];
}

export interface Floor extends Box {
  host: string;
  /** Their places are within the floor. */
  rooms: Room[];
  storeys: number;
  /** The storey that has the door. */
  entrance: number;
}

export interface Plan extends Size {
  layout: Layout;
  floors: Floor[];
  /** Where the person's feet are. */
  person: Point;
  /** The height of each stretch of ground that something stands on. */
  grounds: number[];
}

export interface Shape {
  /** The most room that a floor has for cabins, side by side. */
  span: number;
  /** On a campus, the houses in a lane. */
  abreast: number;
}

export type Tenancy = readonly (readonly [host: string, cabins: Cabin[]])[];

/** Pods come in pairs, so that every other new child finds one waiting and no wall has to move. */
function roomsOf(cabin: Cabin, index: number, span: number): Room[] {
  const seats = [...(cabin.lead ? [cabin.lead] : []), ...cabin.pods];
  const spare: Seat = [];
  const rooms: Room[] = [];
  for (const seat of cabin.pods.length % 2 ? [...seats, spare] : seats) {
    const isLead = seat === cabin.lead;
    const width = isLead ? LEAD : POD;
    let room = rooms.at(-1);
    if (!room || room.width + width > span) {
      if (seat === spare) break;
      room = { x: 0, y: 0, width: 2 * MARGIN, cabin: index, desks: [] };
      rooms.push(room);
    }
    room.desks.push({ x: room.width - MARGIN + width / 2, y: DESK_TOP, seat, isLead });
    room.width += width;
  }
  return rooms;
}

const widthOf = (rooms: Room[]) => rooms.reduce((sum, room) => sum + room.width + WALL, -WALL);

/** Each room goes to the first storey that has space for it, and never above the rest of its cabin. */
function storeysOf(cabins: Cabin[], span: number): Room[][] {
  const storeys: Room[][] = [];
  cabins.forEach((cabin, index) => {
    let above = -1;
    for (const room of roomsOf(cabin, index, span)) {
      above = storeys.findIndex((storey, i) => i > above && widthOf([...storey, room]) <= span);
      if (above < 0) above = storeys.push([]) - 1;
      storeys[above]?.push(room);
    }
  });
  return storeys;
}

function floorOf(host: string, storeys: Room[][], span: number): Floor {
  const left = OUTER_WALL + LOBBY + WALL;
  const rooms = storeys.flatMap((storey, index) => {
    const spare = span - widthOf(storey);
    const filled = storey.map((room) => ({ ...room, y: FASCIA + index * (ROOM + WALL) }));
    const last = filled.at(-1) as Room;
    if (spare >= POD) filled.push({ ...last, width: spare - WALL, cabin: -1, desks: [] });
    else last.width += spare;
    return filled.map((room, i) => ({ ...room, x: left + widthOf(filled.slice(0, i)) + WALL }));
  });
  const height = FASCIA + (storeys.length ? storeys.length * (ROOM + WALL) : EMPTY_FLOOR + WALL);
  return {
    host,
    rooms,
    storeys: storeys.length,
    entrance: 0,
    x: 0,
    y: 0,
    width: left + span + OUTER_WALL,
    height,
  };
}

const spanOf = (storeys: Room[][], least: number) => Math.max(least, ...storeys.map(widthOf));

function building(tenancy: Tenancy, shape: Shape): Plan {
  const [side, roof, street] = [14, 128, 34];
  const packed = tenancy.map(([host, cabins]) => [host, storeysOf(cabins, shape.span)] as const);
  const span = spanOf(
    packed.flatMap(([, storeys]) => storeys),
    NARROWEST,
  );
  let y = roof;
  const floors = packed.map(([host, storeys]) => {
    const floor = { ...floorOf(host, storeys, span), x: side, y };
    y += floor.height;
    return floor;
  });
  const width = floorOf("", [], span).width + 2 * side;
  return {
    layout: "building",
    floors,
    width,
    height: y + street,
    person: { x: width / 2, y: roof - 12 },
    grounds: [y + 8],
  };
}

function campus(tenancy: Tenancy, shape: Shape): Plan {
  const [side, gap, roof, lane] = [22, 76, 96, 44];
  const houses = tenancy.map(([host, cabins]) => {
    const storeys = storeysOf(cabins, shape.span);
    const house = floorOf(host, storeys, spanOf(storeys, 2 * MARGIN + LEAD + 40));
    return { ...house, entrance: Math.max(0, storeys.length - 1) };
  });
  const terrace: Box = { x: 0, y: 0, width: TERRACE, height: 20 };
  const lanes: Box[][] = [];
  for (let i = 0; i < houses.length; i += shape.abreast) lanes.push(houses.slice(i, i + shape.abreast));
  const lengthOf = (boxes: Box[]) => boxes.reduce((sum, box) => sum + box.width + gap, -gap);
  // The person sits in the shortest lane, or in one of their own if that would widen a narrow campus.
  const [shortest = [], ...longer] = lanes.toSorted((a, b) => lengthOf(a) - lengthOf(b));
  if (shape.abreast > 1 || lengthOf([...shortest, terrace]) <= lengthOf(longer.at(-1) ?? []))
    shortest.push(terrace);
  if (!lanes.some((boxes) => boxes.includes(terrace))) lanes.unshift([terrace]);

  const width = Math.max(...lanes.map(lengthOf)) + 2 * side;
  const grounds: number[] = [];
  for (const boxes of lanes) {
    const ground = (grounds.at(-1) ?? -lane) + lane + roof + Math.max(...boxes.map((box) => box.height));
    let x = (width - lengthOf(boxes)) / 2;
    for (const box of boxes) {
      Object.assign(box, { x, y: ground - 8 - box.height });
      x += box.width + gap;
    }
    grounds.push(ground);
  }
  const person = { x: terrace.x + TERRACE / 2, y: terrace.y + terrace.height + 8 };
  return {
    layout: "campus",
    floors: houses,
    width,
    height: (grounds.at(-1) as number) + lane,
    person,
    grounds,
  };
}

export const planOf = (layout: Layout, tenancy: Tenancy, shape: Shape): Plan =>
  (layout === "building" ? building : campus)(tenancy, shape);

/** Where envelopes wait for a floor's host to take them in. */
export const doorOf = (floor: Floor): Point => ({
  x: floor.x + OUTER_WALL + LOBBY / 2,
  y: floor.y + FASCIA + (floor.storeys ? floor.entrance * (ROOM + WALL) + ROOM - 24 : EMPTY_FLOOR - 18),
});
