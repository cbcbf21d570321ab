// What an agent looks like. It follows from the id, so both views and all hosts draw the same person.

import { pick } from "./chance";

const SKINS = ["#fbd9c0", "#f4c5a1", "#e6ab80", "#cf9163", "#b0744c", "#8f5c3d"];
const HAIR_COLOURS = ["#2c2433", "#2c2433", "#44302a", "#6b4230", "#b4532f", "#dda94e", "#b9b7c4", "#4b3f7d"];
const CLOTHES = [
  "#ec6a5a",
  "#f0a437",
  "#2fa58d",
  "#4b86dd",
  "#7667d8",
  "#dd6b9f",
  "#3d4f7c",
  "#6fa851",
  "#1f8fb0",
];
const HATS = ["#e9b23c", "#d9604f", "#3f9c8c", "#8a72d6"];
const CUTS = [
  "short",
  "quiff",
  "bob",
  "long",
  "bun",
  "curls",
  "ponytail",
  "buzz",
  "beanie",
  "scarf",
] as const;
const BEARDED: readonly Cut[] = ["short", "quiff", "buzz"];

export type Cut = (typeof CUTS)[number];

export interface Appearance {
  skin: string;
  hair: string;
  cut: Cut;
  clothes: string;
  top: "plain" | "collar" | "stripes" | "hoodie" | "jacket";
  glasses: boolean;
  beard: boolean;
}

export function appearanceOf(id: string): Appearance {
  const cut = pick(CUTS, `cut${id}`);
  return {
    cut,
    skin: pick(SKINS, `skin${id}`),
    hair: pick(cut === "beanie" || cut === "scarf" ? HATS : HAIR_COLOURS, `hair${id}`),
    clothes: pick(CLOTHES, `clothes${id}`),
    top: pick(["plain", "collar", "stripes", "hoodie", "jacket"] as const, `top${id}`),
    glasses: pick([true, false, false, false], `glasses${id}`),
    beard: BEARDED.includes(cut) && pick([true, false, false], `beard${id}`),
  };
}

/** The look of the person at the page, which is a fixed one. */
export const YOU: Appearance = {
  skin: "#e6ab80",
  hair: "#e9b23c",
  cut: "beanie",
  clothes: "#5a50e6",
  top: "hoodie",
  glasses: false,
  beard: false,
};
