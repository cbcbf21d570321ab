// Around the campus's floors: their roofs, their park, and the wire that joins them.

import { chance, pick } from "../../canvas/chance";
import { type Point, range } from "../../canvas/geometry";
import type { Floor, Plan } from "../plan";
import { Bush, FAR, Heavens, NEAR, StreetLamp, Tree, Wire } from "./Landscape";
import { at } from "./Things";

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

/** Tufts of grass, and flowers. */
function Meadow({ plan, horizon }: { plan: Plan; horizon: number }) {
  const [across, down] = [plan.width + NEAR, plan.height - horizon + 400];
  const scatter = (name: string, room: number, mark: string) =>
    range(Math.round((across * down) / room))
      .map(
        (i) =>
          `M${Math.round(chance(name + i) * across - NEAR / 2)} ${Math.round(horizon + 14 + chance(i + name) * down)}${mark}`,
      )
      .join("");
  return (
    <>
      <path
        class="pen"
        d={scatter("tuft", 16_000, "l-3-6m6 6v-9m3 9l3-6")}
        stroke="var(--leaf)"
        stroke-width="1.8"
      />
      <path
        class="pen by-day"
        d={scatter("daisy", 40_000, "h.1m9 5h.1m5-9h.1")}
        stroke="#fffdf2"
        stroke-width="4.5"
      />
      <path class="pen by-night" d={scatter("firefly", 90_000, "h.1")} stroke="#e9f7a0b0" stroke-width="3" />
    </>
  );
}

export function Park({ plan }: { plan: Plan }) {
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
      <Meadow plan={plan} horizon={horizon} />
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
