// What both layouts have out of doors.

import { chance } from "../../canvas/chance";
import { type Point, range } from "../../canvas/geometry";
import { at } from "./Things";

/** How far the ground, and what stands on it, reach beyond the plan. */
export const FAR = 9000;
export const NEAR = 1500;

export function Tree({ seed, ...point }: Point & { seed: string }) {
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

export function Bush(point: Point) {
  return (
    <path
      transform={at(point)}
      d="M-24 0a10 10 0 0 1 8-15a13 13 0 0 1 24-3a11 11 0 0 1 16 18z"
      fill="var(--leaf)"
    />
  );
}

export function StreetLamp(point: Point) {
  return (
    <g transform={at(point)}>
      <path class="by-night" d="M-6-92H6L44 4H-44z" fill="url(#lamplight)" />
      <path d="M-4 0v-12h2.5v-74h3v74H4V0zM-9-102L0-110L9-102z" fill="var(--iron)" />
      <path d="M-7-102H7L4.5-86h-9z" fill="#ffeaa7" stroke="var(--iron)" stroke-width="1.5" />
    </g>
  );
}

export function Heavens({ width, horizon }: { width: number; horizon: number }) {
  const across = width + 2 * NEAR;
  const spot = (seed: string, lowest: number) => ({
    x: Math.round(chance(`x${seed}`) * across - NEAR),
    y: Math.round(chance(`y${seed}`) * (lowest + 320) - 320),
  });
  const stars = range(420).map((i) => spot(`star${i}`, horizon - 100));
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

/** A wire that sags between its supports. */
export function Wire({ through }: { through: Point[] }) {
  const spans = through.slice(1).map((to, i) => {
    const from = through[i] as Point;
    return `M${from.x} ${from.y}Q${(from.x + to.x) / 2} ${Math.max(from.y, to.y) + 26} ${to.x} ${to.y}`;
  });
  return <path class="pen" d={spans.join("")} stroke="var(--iron)" stroke-width="1.3" />;
}
