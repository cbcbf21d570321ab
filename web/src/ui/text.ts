// Names, times and other people's text, as the page words them.

import type { Party } from "../api/generated";

/** Control characters, and those that reverse the text after them. */
const UNSEEN = /(?![\t\n])\p{Cc}|[\u202a-\u202e\u2066-\u2069]/gu;
const CONTROL_PICTURES = 0x2400;

/** Shows what would otherwise hide or reorder text, which matters most in a command to be approved. */
export function visible(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
  });
}

type Named = Pick<Party, "id" | "name" | "kind">;

export function nameOf({ id, name, kind }: Named): string {
  if (kind === "person") return "You";
  if (kind === "longwire") return "Longwire";
  return name ?? `${kind} ${id.slice(0, 4)}`;
}

/** What a command takes as its target. */
export const handleOf = ({ id, name }: Named): string => `=${name ?? id.slice(0, 8)}`;

export const digits = (n: number): string => String(n).replace(/\B(?=(\d{3})+$)/g, ",");

export const count = (n: number, noun: string): string => `${digits(n)} ${noun}${n === 1 ? "" : "s"}`;

export function sizeOf(bytes: number): string {
  if (bytes < 1000) return count(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// Making a format is slow, so it waits until one is needed.
let timeOfDay: Intl.DateTimeFormat | undefined;
let dayAndTime: Intl.DateTimeFormat | undefined;

/** A time of day, since "5 minutes ago" would need a timer to stay true. */
export function when(time: number): string {
  if (new Date(time).toDateString() === new Date().toDateString()) {
    timeOfDay ??= new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
    return timeOfDay.format(time);
  }
  dayAndTime ??= new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  return dayAndTime.format(time);
}
