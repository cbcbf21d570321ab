// Around the building: its street, its town and its roof.

import { chance } from "../../canvas/chance";
import { along, curve, type Point, range } from "../../canvas/geometry";
import type { Floor, Plan } from "../plan";
import { Bush, FAR, Heavens, NEAR, StreetLamp, Tree, Wire } from "./Landscape";
import { at, Plant } from "./Things";

function Skyline({ width, ground }: { width: number; ground: number }) {
  const blocks = (name: string, step: number, low: number, high: number) =>
    range(Math.ceil((width + 2 * NEAR) / step)).map((i) => ({
      x: i * step - NEAR,
      top: Math.round(ground - low - (high - low) * chance(name + i)),
      width: step - 4 - Math.round(14 * chance(`${i}${name}`)),
    }));
  const outline = (row: ReturnType<typeof blocks>) =>
    row.map((b) => `M${b.x} ${ground}V${b.top}h${b.width}V${ground}z`).join("");
  const near = blocks("near", 96, 70, 230);
  const lights = near.flatMap((block) =>
    range(3 * Math.floor((ground - block.top - 30) / 26))
      .filter((i) => chance(`${block.x} ${i}`) < 0.45)
      .map((i) => `M${block.x + 13 + (i % 3) * 22} ${block.top + 16 + Math.floor(i / 3) * 26}h9v12h-9z`),
  );
  return (
    <>
      <path d={outline(blocks("far", 70, 150, 360))} fill="var(--town-far)" />
      <path d={outline(near)} fill="var(--town)" />
      <path d={lights.join("")} fill="var(--town-window)" />
    </>
  );
}

/** A string of bulbs, which glow at night. */
function Garland({ from, to }: { from: Point; to: Point }) {
  const sag = { x: (from.x + to.x) / 2, y: Math.max(from.y, to.y) + 16 };
  const count = Math.round((to.x - from.x) / 24);
  const bulbs = range(count)
    .map((i) => along(from, sag, to, (i + 0.5) / count))
    .map(({ x, y }) => `M${x.toFixed(1)} ${(y + 3).toFixed(1)}v1`)
    .join("");
  return (
    <>
      <path class="pen" d={curve(from, sag, to)} stroke="var(--iron)" />
      <path class="pen by-night" d={bulbs} stroke="#ffdf8a24" stroke-width="14" />
      <path class="pen" d={bulbs} stroke="#ffd470" stroke-width="4.5" />
    </>
  );
}

function Rooftop({ floor: { x, y, width } }: { floor: Floor }) {
  const deck = y - 12;
  const rails = range(Math.floor(width / 16)).map((i) => `M${x + 8 + i * 16} ${deck}v-20`);
  const mast = { x: x + width - 44, y: deck };
  return (
    <>
      <path
        class="pen"
        d={`M${x + 4} ${deck - 20}h${width - 8}${rails.join("")}`}
        stroke="var(--railing)"
        stroke-width="1.6"
      />
      <g transform={at({ x: x + 52, y: deck })}>
        <path d="M-32 0v-46h64V0z" fill="var(--facade)" />
        <path d="M-37-46v-6h74v6z" fill="var(--cornice)" />
        <path d="M-20 0v-26a10 10 0 0 1 20 0V0z" fill="var(--door)" />
        <circle cx="16" cy="-26" r="6" fill="#ffeaa7" />
      </g>
      <Garland from={{ x: x + width / 2 + 24, y: deck - 82 }} to={{ x: mast.x - 5, y: deck - 56 }} />
      <Plant x={x + 108} y={deck} seed="roof" scale={0.8} />
      <Plant x={x + width - 96} y={deck} seed="garden" scale={0.7} />
      <g transform={at(mast)}>
        <path
          class="pen"
          d="M-14 0L0-84L14 0M-11-18H11L-7-40H7L-4-60H4M-11-18L14 0"
          stroke="var(--iron)"
          stroke-width="2.2"
        />
        <path
          class="pen"
          d="M-11-97a14 14 0 0 0 0 18M11-97a14 14 0 0 1 0 18"
          stroke="#ec6a5a"
          stroke-width="2"
        />
        <circle cy="-88" r="4.5" fill="#ec6a5a" />
      </g>
      <Wire
        through={[
          { x: mast.x, y: deck - 76 },
          { x: mast.x + NEAR, y: deck + 40 },
        ]}
      />
      <path d={`M${x - 9} ${deck}h${width + 18}v7h-5v6h${-width - 8}v-6h-5z`} fill="var(--cornice)" />
    </>
  );
}

export function Street({ plan }: { plan: Plan }) {
  const [ground = 0] = plan.grounds;
  const beside = (distance: number) => [-distance, plan.width + distance];
  return (
    <>
      <Heavens width={plan.width} horizon={ground} />
      <Skyline width={plan.width} ground={ground} />
      <path d={`M${-FAR} ${ground}H${FAR}v${FAR}H${-FAR}z`} fill="var(--road)" />
      <path d={`M${-FAR} ${ground - 2}H${FAR}v18H${-FAR}z`} fill="var(--pavement)" />
      <path
        d={`M${-NEAR} ${ground + 62}H${plan.width + NEAR}`}
        stroke="var(--pavement)"
        stroke-width="3"
        stroke-dasharray="38 34"
      />
      {[44, 190, 280, 470, 620].flatMap(beside).map((x, i) => (
        <Tree key={x} x={x} y={ground + 3} seed={`street${i}`} />
      ))}
      {[116, 380].flatMap(beside).map((x) => (
        <StreetLamp key={x} x={x} y={ground + 5} />
      ))}
      {beside(4).map((x) => (
        <Bush key={x} x={x} y={ground + 3} />
      ))}
      <path d={`M8 ${ground - 9}H${plan.width - 8}v12H8z`} fill="var(--cornice)" />
      {plan.floors[0] && <Rooftop floor={plan.floors[0]} />}
    </>
  );
}
