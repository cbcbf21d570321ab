// Furniture and fittings. What stands has its origin at its foot, and what hangs has it at its middle.

import { chance, pick } from "../../canvas/chance";
import { type Point, range } from "../../canvas/geometry";

export const at = ({ x, y }: Point, scale = 1) =>
  `translate(${x} ${y})${scale === 1 ? "" : ` scale(${scale})`}`;

type Seeded = Point & { seed: string };
const SHADOW = "#2a18302b";

export function Mug({ colour, ...point }: Point & { colour: string }) {
  return (
    <g transform={at(point)}>
      <path d="M-4.5-5h9v7a3 3 0 0 1-3 3h-3a3 3 0 0 1-3-3z" fill={colour} />
      <path class="pen" d="M4.5-3q4 0 3 3q-.5 2-3 2" stroke={colour} stroke-width="1.6" />
    </g>
  );
}

const LEAVES = [
  [
    "M0-16C-16-22-22-38-17-50C-5-44 0-32 0-16M0-16C4-34 12-44 22-44C22-30 14-20 0-16",
    "M0-16C-8-34-6-52 3-62C10-48 8-32 0-16M0-15C-8-16-19-20-22-29C-11-30-3-24 0-15",
  ],
  [
    "M-4-16C-12-30-13-42-12-52C-5-42-2-30-1-16M3-16C4-30 8-42 14-49C14-38 11-26 7-16",
    "M-3-16C-5-34-3-52 1-64C6-50 6-32 4-16",
  ],
  [
    "M-1-16v-22h2v22zM-8-52a11 11 0 1 0 .1 0M9-56a11 11 0 1 0 .1 0",
    "M-1-66a12 12 0 1 0 .1 0M3-45a7 7 0 1 0 .1 0",
  ],
] as const;

export function Plant({ seed, scale = 1, ...point }: Seeded & { scale?: number }) {
  const [behind, front] = pick(LEAVES, seed);
  return (
    <g transform={at(point, scale)}>
      <ellipse rx="12" ry="2.5" fill={SHADOW} />
      <path d={behind} fill="#2f8560" />
      <path d={front} fill="#54b07a" />
      <path
        d="M-11-18h22v4h-1.5L7 0H-7L-9.5-14H-11z"
        fill={pick(["#dd7f5b", "#f7f0e3", "#e9b44c"], `pot${seed}`)}
      />
    </g>
  );
}

/** With a view of the town. */
export function Window({ width, height, seed, ...point }: Seeded & { width: number; height: number }) {
  const [left, top] = [-width / 2, -height / 2];
  const blocks = Math.round(width / 14);
  const town = range(blocks).map(
    (i) => `V${Math.round(height * (0.36 - 0.4 * chance(seed + i)))}h${width / blocks}`,
  );
  const panes = Math.max(2, Math.round(width / 38));
  const bars = range(panes - 1).map((i) => `M${left + (width * (i + 1)) / panes} ${top}v${height}`);
  return (
    <g transform={at(point)}>
      <rect x={left} y={top} width={width} height={height} fill="url(#pane)" />
      <path d={`M${left} ${-top}${town.join("")}V${-top}z`} fill="var(--view)" />
      <path
        class="pen by-day"
        d={`M${left + 10 + chance(seed) * (width - 40)} ${top + 13}h16m-10-3.5h5`}
        stroke="#fff"
        stroke-width="6"
      />
      <path
        class="pen by-night"
        d={`M${left + 9} ${top + 9}h.1m14 6h.1M${-left - 10} ${top + 8}h.1`}
        stroke="#fff3c9"
        stroke-width="1.8"
      />
      <path
        class="pen"
        d={`M${left} ${top}h${width}v${height}h${-width}z${bars.join("")}M${left - 4} ${1 - top}h${width + 8}`}
        stroke="var(--trim)"
        stroke-width="3"
      />
    </g>
  );
}

/** It hangs from `y`, and lights the room down to `reach`. */
export function Lamp({ reach, ...point }: Point & { reach: number }) {
  return (
    <g transform={at(point)}>
      <path d={`M-9 23H9L${reach * 0.4} ${reach}H${reach * -0.4}z`} fill="url(#lamplight)" />
      <circle cy="23" r="4" fill="#fff3c4" />
      <path d="M-.7 0h1.4v13C7 13 11 17 11 23H-11C-11 17-7 13-.7 13z" fill="var(--accent-wall)" />
    </g>
  );
}

function Books({ seed, ...point }: Seeded) {
  const colours = ["#ec6a5a", "#4b86dd", "#f0b443", "#3d4f7c", "#2fa58d"];
  const first = Math.floor(chance(seed) * 5);
  return (
    <g transform={at(point)}>
      <path d="M-20 0v-15h5V0z" fill={colours[first]} />
      <path d="M-14 0v-18h4V0zM-1 0l-5-14l4-1.5L3-1z" fill={colours[(first + 1) % 5]} />
      <path d="M-9.5 0v-13h3.5V0z" fill="#fffaf0" />
      <path d="M14-7C6-10 7-17 9-19q4 3 5 8q2-6 7-7q1 8-7 11" fill="#3f9c6c" />
      <path d="M9-7h10l-1.5 7h-7z" fill="#dd7f5b" />
    </g>
  );
}

export function Shelf(props: Seeded) {
  return (
    <>
      <Books {...props} />
      <rect x={props.x - 25} y={props.y} width="50" height="3.5" rx="1.5" fill="#c08a58" />
    </>
  );
}

export function Picture({ seed, ...point }: Seeded) {
  return (
    <g transform={at(point)}>
      <rect
        x="-16"
        y="-12"
        width="32"
        height="24"
        rx="1.5"
        fill={pick(["#ffe6bd", "#d8ecf7", "#fbd9d3"], seed)}
        stroke="#8d6346"
        stroke-width="2.4"
      />
      <circle cx="6" cy="-4" r="3.5" fill="#f08a5d" />
      <path d="M-14.8 10.8V5L-6-4L2 5L7 1L14.8 8V10.8z" fill={pick(["#4f9c86", "#5c6fb8"], `hills${seed}`)} />
    </g>
  );
}

export function WallClock(point: Point) {
  return (
    <g transform={at(point)}>
      <circle r="10" fill="#fffdf7" stroke="#454b68" stroke-width="2" />
      <path class="pen" d="M-4-3L0 0L5-4.5" stroke="#454b68" stroke-width="1.5" />
    </g>
  );
}

export function Whiteboard(point: Point) {
  return (
    <g transform={at(point)}>
      <rect
        x="-28"
        y="-15"
        width="56"
        height="31"
        rx="2.5"
        fill="#fffdf9"
        stroke="#b4b8c9"
        stroke-width="2"
      />
      <path class="pen" d="M-21 8l7-8l6 4l9-11" stroke="#4b86dd" stroke-width="1.8" />
      <path d="M7-10h7v7h-7zM16 1h7v7h-7z" fill="#ffd25e" />
      <path d="M16-9h7v7h-7zM7 0h7v7h-7z" fill="#f7a1a8" />
    </g>
  );
}

export function Bookcase({ seed, ...point }: Seeded) {
  return (
    <g transform={at(point)}>
      <ellipse rx="33" ry="3.5" fill={SHADOW} />
      <rect x="-28" y="-82" width="56" height="82" rx="3" fill="#c08a58" />
      <path d="M-24-78h48v22h-48zM-24-52h48v22h-48z" fill="#8d5f3c" />
      <path d="M-24-26h23v22h-23zM1-26h23v22h-23z" fill="#d7a673" />
      <path class="pen" d="M-5-15h.1M5-15h.1" stroke="#6b4630" stroke-width="3" />
      <Books x={0} y={-56} seed={seed} />
      <g transform="scale(-1 1)">
        <Books x={0} y={-30} seed={`lower${seed}`} />
      </g>
    </g>
  );
}

export function Sofa({ seed, ...point }: Seeded) {
  const [cloth, shade] = pick(
    [
      ["#e58467", "#c9684e"],
      ["#4f9c9a", "#3b807f"],
      ["#e6b455", "#c9953a"],
    ] as const,
    seed,
  );
  return (
    <g transform={at(point)}>
      <ellipse cy="3" rx="54" ry="8" fill="#fff6e588" />
      <path d="M-38-6h4v7h-4zM34-6h4v7h-4z" fill="#6b4630" />
      <rect x="-39" y="-44" width="78" height="34" rx="10" fill={shade} />
      <path class="pen" d="M-41-25v14h82v-14M-30-16h60" stroke={cloth} stroke-width="11" />
      <rect x="-31" y="-38" width="17" height="17" rx="4" fill="#fff3dc" transform="rotate(-10 -22 -30)" />
      {chance(`cat${seed}`) < 0.6 && <Cat x={13} y={-21} />}
    </g>
  );
}

export function Cat(point: Point) {
  return (
    <g transform={at(point)}>
      <path d="M-9 0C-10-15 15-16 15 0zM-17-4l.5-11l4.5 3h4l4.5-3l.5 11q-1 4-7 4t-7-4" fill="#3c3850" />
      <path class="pen" d="M14-2q6 3 2 10" stroke="#3c3850" stroke-width="3.5" />
      <path class="pen" d="M-14.5-6q1.3 1.4 2.6 0M-8.2-6q1.3 1.4 2.6 0" stroke="#ffe9b0" stroke-width="1" />
    </g>
  );
}

export function Cooler(point: Point) {
  return (
    <g transform={at(point)}>
      <ellipse rx="16" ry="3" fill={SHADOW} />
      <rect x="-10" y="-68" width="20" height="27" rx="7" fill="#8fd0f2" />
      <path class="pen" d="M-5-61v11" stroke="#fff9" stroke-width="2.5" />
      <rect x="-12" y="-44" width="24" height="44" rx="3" fill="#f6f5f8" />
      <rect x="-8" y="-37" width="16" height="15" rx="2" fill="#c3c8d9" />
      <path class="pen" d="M-3.5-35v3M3.5-35v3" stroke="#4b86dd" stroke-width="3" />
    </g>
  );
}

export function Kitchenette(point: Point) {
  return (
    <g transform={at(point)}>
      <ellipse rx="44" ry="3.5" fill={SHADOW} />
      <path d="M-38-34h76V0h-76z" fill="#6d9c93" />
      <path class="pen" d="M-13-32V-2M13-32V-2M-18-26v6M8-26v6M18-26v6" stroke="#4c776f" stroke-width="1.5" />
      <rect x="-41" y="-38" width="82" height="5" rx="2" fill="#f0d3a6" />
      <path d="M-30-38v-25q0-3 3-3h21q3 0 3 3v8h-19v14h19v3z" fill="#d9574b" />
      <Mug x={-12} y={-46} colour="#fffaf0" />
      <path d="M17-51a4 4 0 1 0 .1 0M25-51a4 4 0 1 0 .1 0" fill="#f0a437" />
      <path d="M9-46h24q-2 8-12 8t-12-8" fill="#fffaf0" />
    </g>
  );
}
