// What is around the floors: the sky, the ground, roofs, and the wire that joins the hosts.

import { chance, pick } from "../../canvas/chance";
import { type Point, range } from "../../canvas/geometry";
import type { Floor, Plan } from "../plan";
import { at, Plant } from "./Things";

/** How far the ground and the scenery reach beyond the plan. */
const FAR = 9000;
const NEAR = 1500;

export function Gradients() {
  const stops = (id: string, from: string, to: string) => (
    <linearGradient id={id} x2="0" y2="1">
      <stop stop-color={from} />
      <stop offset="1" stop-color={to} />
    </linearGradient>
  );
  return (
    <defs>
      {stops("pane", "var(--pane-top)", "var(--pane-foot)")}
      {stops("boards", "var(--boards-far)", "var(--boards-near)")}
      {stops("lamplight", "var(--lamplight)", "#ffe9a800")}
    </defs>
  );
}

function Tree({ seed, ...point }: Point & { seed: string }) {
  const isFir = chance(`fir${seed}`) < 0.3;
  return (
    <g transform={at(point, 0.8 + 0.45 * chance(seed))}>
      <ellipse rx="24" ry="4" fill="#10281c22" />
      <path d="M-3.5 0L-2-50h4L3.5 0z" fill="var(--bark)" />
      <path
        d={
          isFir
            ? "M0-112L20-72H12L27-44H17L33-18H-33L-17-44H-27L-12-72H-20z"
            : "M-14-30a20 20 0 0 1-14-34a22 22 0 0 1 14-28a19 19 0 0 1 34 8a22 22 0 0 1 10 26a19 19 0 0 1-16 28z"
        }
        fill="var(--leaf-dark)"
      />
      <path
        d={
          isFir
            ? "M0-112V-18H-33L-17-44H-27L-12-72H-20z"
            : "M-24-58a19 19 0 0 1 11-30a16 16 0 0 1 27 3a17 17 0 0 1-8 27a18 18 0 0 1-30 0"
        }
        fill="var(--leaf)"
      />
    </g>
  );
}

function Bush(point: Point) {
  return (
    <path
      transform={at(point)}
      d="M-24 0a10 10 0 0 1 8-15a13 13 0 0 1 24-3a11 11 0 0 1 16 18z"
      fill="var(--leaf)"
    />
  );
}

function StreetLamp(point: Point) {
  return (
    <g transform={at(point)}>
      <path class="by-night" d="M-6-92H6L44 4H-44z" fill="url(#lamplight)" />
      <path d="M-4 0v-12h2.5v-74h3v74H4V0zM-9-102L0-110L9-102z" fill="var(--iron)" />
      <path d="M-7-102H7L4.5-86h-9z" fill="#ffeaa7" stroke="var(--iron)" stroke-width="1.5" />
    </g>
  );
}

function Heavens({ width, horizon }: { width: number; horizon: number }) {
  const across = width + 2 * NEAR;
  const spot = (seed: string, lowest: number) => ({
    x: Math.round(chance(`x${seed}`) * across - NEAR),
    y: Math.round(chance(`y${seed}`) * (lowest + 320) - 320),
  });
  const stars = range(260).map((i) => spot(`star${i}`, horizon - 100));
  const clouds = range(Math.round(across / 230)).map((i) => ({
    ...spot(`cloud${i}`, horizon * 0.5),
    x: i * 230 - NEAR,
  }));
  return (
    <>
      <g class="by-night" transform={at({ x: width * 0.5 - 128, y: 26 })}>
        <circle r="40" fill="#fff3c90a" />
        <path d="M4-21a21 21 0 1 0 17 27a18 18 0 0 1-17-27" fill="#fff0bd" />
      </g>
      <path
        class="pen by-night"
        d={stars.map(({ x, y }) => `M${x} ${y}h.1`).join("")}
        stroke="#dfe4ffb0"
        stroke-width="2.4"
      />
      <g class="by-day" transform={at({ x: width * 0.5 - 128, y: 30 })}>
        <circle r="42" fill="#fff6d070" />
        <circle r="27" fill="#ffe9a0" />
      </g>
      {clouds.map((cloud) => (
        <path
          key={cloud.x}
          transform={at(cloud, 0.7 + 0.7 * chance(`size${cloud.x}`))}
          d="M-44 0a13 13 0 0 1 6-25a22 22 0 0 1 40-9a17 17 0 0 1 27 11a12 12 0 0 1 9 23z"
          fill="var(--cloud)"
        />
      ))}
    </>
  );
}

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

function Pole(point: Point) {
  return (
    <path
      class="pen"
      transform={at(point)}
      d="M0 0V-44M-9-36H9M-7-36v-4M7-36v-4"
      stroke="var(--iron)"
      stroke-width="2.6"
    />
  );
}

/** A wire that sags between its supports. */
function Wire({ through }: { through: Point[] }) {
  const spans = through.slice(1).map((to, i) => {
    const from = through[i] as Point;
    return `M${from.x} ${from.y}Q${(from.x + to.x) / 2} ${Math.max(from.y, to.y) + 26} ${to.x} ${to.y}`;
  });
  return <path class="pen" d={spans.join("")} stroke="var(--iron)" stroke-width="1.3" />;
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

function Street({ plan }: { plan: Plan }) {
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

function House({ floor: { x, y, width, height, host } }: { floor: Floor }) {
  const tiles = [14, 28].map((up) => `M${x - 14 + up * 1.15} ${y - up}H${x + width + 14 - up * 1.15}`);
  return (
    <>
      <path d={`M${x + 52} ${y - 30}v-28h-3v-6h28v6h-3v28z`} fill="var(--cornice)" />
      <Pole x={x + width - 60} y={y - 36} />
      <path
        d={`M${x - 16} ${y + 1}L${x + 32} ${y - 42}H${x + width - 32}L${x + width + 16} ${y + 1}z`}
        fill={`var(--roof-${pick([1, 2, 3], host)})`}
      />
      <path d={tiles.join("")} stroke="#0000001c" stroke-width="2" stroke-dasharray="20 4" />
      <path class="pen" d={`M${x - 16} ${y}h${width + 32}`} stroke="var(--cornice)" stroke-width="5" />
      <path d={`M${x - 5} ${y + height - 1}h${width + 10}v10h${-width - 10}z`} fill="var(--cornice)" />
    </>
  );
}

function Park({ plan }: { plan: Plan }) {
  const horizon = (plan.grounds[0] ?? 0) - 50;
  const hills = (rise: number, step: number, shift: number) =>
    `M${-2 * NEAR - shift} ${horizon + 1}${range(Math.ceil((plan.width + 4 * NEAR) / step))
      .map((i) => `q${step / 2} ${-rise * (0.6 + chance(`hill${i}${step}`))} ${step} 0`)
      .join("")}z`;
  return (
    <>
      <Heavens width={plan.width} horizon={horizon} />
      <path d={hills(230, 760, 200)} fill="var(--hill-far)" />
      <path d={hills(110, 520, 0)} fill="var(--hill)" />
      <path d={`M${-FAR} ${horizon}H${FAR}v${FAR}H${-FAR}z`} fill="var(--grass)" />
      {plan.grounds.map((ground) => {
        const houses = plan.floors.filter((floor) => floor.y + floor.height + 8 === ground);
        const poles = houses.map((house) => ({ x: house.x + house.width - 60, y: house.y - 75 }));
        const isClear = (x: number) =>
          houses.every((house) => x < house.x - 14 || x > house.x + house.width + 14) &&
          (Math.abs(plan.person.y - ground) > 1 || Math.abs(plan.person.x - x) > 120);
        const trees = range(Math.ceil((plan.width + NEAR) / 84)).map(
          (i) => i * 84 - NEAR / 2 + 30 * chance(`${ground}${i}`),
        );
        return (
          <g key={ground}>
            <path d={`M${-FAR} ${ground + 12}H${FAR}v20H${-FAR}z`} fill="var(--path)" />
            {trees.filter(isClear).map((x, i) => {
              const Green = chance(`green${x}`) < 0.3 ? Bush : Tree;
              return <Green key={x} x={x} y={ground - 30 * chance(`back${x}`)} seed={`${ground}${i}`} />;
            })}
            {houses.map((house) => (
              <g key={house.host}>
                <StreetLamp x={house.x - 30} y={ground + 8} />
                <House floor={house} />
              </g>
            ))}
            {poles[0] && (
              <Wire
                through={[{ x: -NEAR, y: poles[0].y }, ...poles, { x: plan.width + NEAR, y: poles[0].y }]}
              />
            )}
          </g>
        );
      })}
    </>
  );
}

export function Outdoors({ plan }: { plan: Plan }) {
  return (
    <svg class="art" width={plan.width} height={plan.height} aria-hidden="true">
      <Gradients />
      {plan.layout === "building" ? <Street plan={plan} /> : <Park plan={plan} />}
    </svg>
  );
}
