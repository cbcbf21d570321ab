// A person's head and shoulders.

import type { Appearance, Cut } from "./appearance";

export type Mood = "focused" | "calm" | "asking" | "asleep" | "pleased";

const INK = "#2b2438";
const PARTED = "M-15 2C-17-12-8-17 0-17S17-12 15 2C12-4 5-6 1-11C-3-6-12-4-15 2Z";
const SWEPT = "M-15 1C-17-12-8-17 0-17S17-12 15 1C14-3 12-6 9-9C3-4-8-4-12-5Z";

const HAIR: Record<Cut, { behind?: string; front: string }> = {
  short: {
    front: "M-14.5 0C-18-14-8-18 1-17.5C11-18 18-12 14.5 0C13-4 12-7 10-8.5C3-6-6-6-10-9C-12-7-13-4-14.5 0Z",
  },
  quiff: {
    front:
      "M-14.5 0C-17-9-14-15-9-16C-5-22 6-20 13-21C14-19 14-17 13-15C17-11 16-5 14.5 0C13-4 12-7 10-9C2-6-5-7-10-9C-12-7-13-4-14.5 0Z",
  },
  bob: {
    behind: "M-18 9C-20-10-12-18 0-18S20-10 18 9Q18 15 10 15H-10Q-18 15-18 9Z",
    front: "M-15 3C-16-13-8-17 0-17S16-13 15 3L11.5-5.5H-4L-5.5-9L-7-5.5H-11.5Z",
  },
  long: {
    behind:
      "M-17 0C-18-13-10-18 0-18S18-13 17 0C17 8 21 14 18 20Q15 24 8 21H-8Q-15 24-18 20C-21 14-17 8-17 0Z",
    front: PARTED,
  },
  bun: { behind: "M0-27a7 6.5 0 1 0 .1 0Z", front: PARTED },
  curls: {
    behind:
      "M-15 8A7 7 0 0 1-19-3A7 7 0 0 1-15-15A8 8 0 0 1-4-21A8 8 0 0 1 8-20A7 7 0 0 1 17-12A7 7 0 0 1 19-1A6 6 0 0 1 15 8Z",
    front: "M-15-2C-15-20 15-20 15-2A5 5 0 0 1 9-8A5 4 0 0 1 0-9A5 4 0 0 1-9-8A5 5 0 0 1-15-2Z",
  },
  ponytail: { behind: "M-9-14C-19-22-26-12-23-2C-22 4-23 8-25 11C-16 11-14 2-14-4Z", front: SWEPT },
  buzz: { front: "M-14.2-2C-15-12-8-15.8 0-15.8S15-12 14.2-2C12-5 12-8 9-9.5Q0-11-9-9.5C-12-8-12-5-14.2-2Z" },
  beanie: {
    front: "M-15.5-4V-9H-14.5C-14-16-8-19-3-19.5A4 4 0 1 1 3-19.5C8-19 14-16 14.5-9H15.5V-4Q0-8-15.5-4Z",
  },
  scarf: {
    behind: "M-17 0C-18-13-10-18 0-18S18-13 17 0C17 8 15 12 15 17Q0 28-15 17C-15 12-17 8-17 0Z",
    front: "M-15 5C-17-12-8-17 0-17S17-12 15 5C12-5 6-9 0-10C-6-9-12-5-15 5Z",
  },
};

/** `eyes` is drawn with a thick round pen, so a point is an open eye, and `lines` with a thin one. */
const FACES: Record<Mood, { turn: number; eyes?: string; lines?: string; mouth?: string }> = {
  focused: { turn: 3, eyes: "M-5 1.2v.8M5 1.2v.8", lines: "M-1.8 7.6q2 1.3 4 0" },
  calm: { turn: 0, eyes: "M-5 .8v.8M5 .8v.8", lines: "M-3 7q3 2.6 6 0" },
  asking: { turn: 0, eyes: "M-5 0v1.6M5 0v1.6", mouth: "M0 5.8a2 2.4 0 1 0 .1 0Z" },
  asleep: { turn: 0, lines: "M-7.5 1.5q2.5 2.4 5 0M2.5 1.5q2.5 2.4 5 0M-1 8h2" },
  pleased: { turn: 0, lines: "M-7.5 2q2.5-3.2 5 0M2.5 2q2.5-3.2 5 0", mouth: "M-4 5.8h8a4 4.2 0 0 1-8 0Z" },
};

/** Centred on the origin, and about 30 across. */
export function Head({ who, mood }: { who: Appearance; mood: Mood }) {
  const { behind, front } = HAIR[who.cut];
  const face = FACES[mood];
  return (
    <>
      {behind && <path d={behind} fill={who.hair} />}
      {who.cut !== "scarf" && <path class="pen" d="M-13.5 2h27" stroke={who.skin} stroke-width="6" />}
      <rect x="-14" y="-14" width="28" height="28.5" rx="13" fill={who.skin} />
      {who.beard && (
        <path d="M-14 1C-14 20 14 20 14 1C12 6 9 7 6 5.5C6 12-6 12-6 5.5C-9 7-12 6-14 1Z" fill={who.hair} />
      )}
      <g transform={face.turn ? `translate(${face.turn})` : undefined}>
        {!who.beard && <path class="pen" d="M-9 6h1M8 6h1" stroke="#f0625d48" stroke-width="4" />}
        {face.eyes && <path class="pen" d={face.eyes} stroke={INK} stroke-width="3" />}
        {face.lines && <path class="pen" d={face.lines} stroke={INK} stroke-width="1.4" />}
        {face.mouth && <path d={face.mouth} fill="#7c2f3a" />}
        {who.glasses && (
          <path
            d="M-1.2 1a4.3 4.3 0 1 0 0 .5zh2.4a4.3 4.3 0 1 1 0 .5"
            fill="#fff4"
            stroke={INK}
            stroke-width="1.1"
          />
        )}
      </g>
      <path d={front} fill={who.hair} />
      {who.cut === "beanie" && <path d="M-15.5-4V-9.5Q0-13.5 15.5-9.5V-4Q0-8-15.5-4Z" fill="#fff7" />}
    </>
  );
}

const TOPS = {
  plain: null,
  collar: <path d="M-6-28L0-21L-5-17L-9-26ZM6-28L0-21L5-17L9-26Z" fill="#fffaf0" />,
  stripes: <path d="M-15-18h30M-16-11h32M-16-4h32" stroke="#fff8" stroke-width="2.6" />,
  hoodie: <path class="pen" d="M-10-25q10 10 20 0M-3.5-19v8M3.5-19v6" stroke="#fffa" stroke-width="1.5" />,
  jacket: <path d="M-6-26L0-21L6-26L4 4H-4Z" fill="#fffaf0" />,
};

/** The waist is at the origin, and the head belongs at (0, -40). */
export function Torso({ who }: { who: Appearance }) {
  return (
    <>
      <path d="M-16 4V-14Q-16-27-4-27H4Q16-27 16-14V4Z" fill={who.clothes} />
      <path d="M-5-30V-26Q0-18 5-26V-30Z" fill={who.skin} />
      {TOPS[who.top]}
    </>
  );
}
