// The graph's layout for the current Task. It has a place for everyone on record, so scrubbing moves nobody.

import { computed } from "@preact/signals";
import type { Point, Size } from "../canvas/geometry";
import type { Route } from "../canvas/Sky";
import { windowSize } from "../canvas/Stage";
import { historyComplete, task } from "../state";
import { byAge, everyone, firstContact, isPlainTerminal, PERSON } from "../world";
import { arrange, type Tie } from "./layout";
import { pairs } from "./network";

export interface Chart extends Size {
  places: ReadonlyMap<string, Point>;
}

const MARGIN = { x: 80, top: 70, bottom: 90 };
/** Newcomers are fitted in around the others until the graph has grown by this much. */
const OUTGROWN = 1.6;

/** This is text, so that the layout is run again only for a new agent. */
const nodeIds = computed(() => {
  const shown = [...everyone.value.values()].filter(
    (each) => (each.task === task.value && !isPlainTerminal(each)) || firstContact.value.has(each.id),
  );
  return JSON.stringify([PERSON, ...shown.sort(byAge).map((each) => each.id)]);
});
const isMeasured = computed(() => windowSize.value !== null);
const isPortrait = computed(
  () => windowSize.value !== null && windowSize.value.width < windowSize.value.height * 0.8,
);

let kept = { subject: "", count: 0, places: new Map<string, Point>() };

function tiesAmong(ids: ReadonlySet<string>): Tie[] {
  const lineage = [...everyone.peek().values()].map((each) => ({
    source: each.parent ?? "",
    target: each.id,
    isLineage: true,
  }));
  const talk = pairs.peek().map(({ a, b }) => ({ source: a, target: b, isLineage: false }));
  return [...lineage, ...talk].filter((tie) => ids.has(tie.source) && ids.has(tie.target));
}

export const chart = computed<Chart>(() => {
  if (!isMeasured.value) return { width: 1, height: 1, places: new Map() };
  const ids = JSON.parse(nodeIds.value) as string[];
  const subject = `${task.value} ${historyComplete.value} ${isPortrait.value}`;
  if (subject !== kept.subject || ids.length > Math.max(8, kept.count * OUTGROWN)) {
    kept = { subject, count: ids.length, places: new Map() };
  }
  if (ids.some((id) => !kept.places.has(id))) {
    kept.places = arrange(ids, tiesAmong(new Set(ids)), isPortrait.value ? 0.72 : 1.35, kept.places);
  }
  const [xs, ys] = [[...kept.places.values()].map(({ x }) => x), [...kept.places.values()].map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - MARGIN.x, Math.min(...ys) - MARGIN.top];
  return {
    width: Math.max(...xs) + MARGIN.x - left,
    height: Math.max(...ys) + MARGIN.bottom - top,
    places: new Map([...kept.places].map(([id, { x, y }]) => [id, { x: x - left, y: y - top }])),
  };
});

/** The bow that messages between two parties follow. It is the same in both directions. */
export function bow(from: string, to: string, bend = 0.16): Route | null {
  const [a, b] = [chart.value.places.get(from), chart.value.places.get(to)];
  if (!a || !b) return null;
  const side = from < to ? bend : -bend;
  return [a, { x: (a.x + b.x) / 2 + (b.y - a.y) * side, y: (a.y + b.y) / 2 - (b.x - a.x) * side }, b];
}
