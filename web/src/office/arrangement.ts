// The plan of the office for the current Task, layout and window.

import { computed, effect, signal } from "@preact/signals";
import type { AgentSummary } from "../api/generated";
import { fitScale, LEGIBLE } from "../canvas/camera";
import { type Point, range, type Size } from "../canvas/geometry";
import { windowSize } from "../canvas/Stage";
import { agents, defaultLayout, hosts, recall, remember, task } from "../state";
import { byAge, everyone, hostsThen, isPlainTerminal, moment, PERSON } from "../world";
import { record } from "../world/record";
import { type Layout, NARROWEST, type Plan, POD, planOf, type Shape, type Tenancy } from "./plan";
import { type Stay, seat, teamOf } from "./seating";

export const LAYOUTS: Layout[] = ["building", "campus"];

const chosen = signal<ReadonlyMap<string, Layout>>(new Map());

export const layout = computed(
  () =>
    chosen.value.get(task.value) ??
    LAYOUTS.find((each) => each === recall(`layout.${task.value}`)) ??
    defaultLayout.value,
);

export function chooseLayout(choice: Layout): void {
  remember(`layout.${task.value}`, choice);
  chosen.value = new Map(chosen.value).set(task.value, choice);
}

/** The office keeps a desk for every agent that it has shown. After a replay, that is all on record. */
const hasReplayed = signal(false);
const shownLive = new Set<string>();
task.subscribe(() => {
  shownLive.clear();
  hasReplayed.value = false;
});
effect(() => {
  if (moment.value !== null) hasReplayed.value = true;
});

const isHere = (summary: AgentSummary | null | undefined) => Boolean(summary && !summary.archived);

/** When an agent left. Null if it is still here, or if its leaving is not on record. */
function departureOf(id: string): number | null {
  if (isHere(agents.value.get(id))) return null;
  const entries = record.value.past.agents.get(id)?.entries ?? [];
  return entries[entries.findLastIndex((entry) => isHere(entry.value)) + 1]?.time ?? null;
}

/** This is text, so that the plan is drawn up again only when an agent comes or goes. */
const roster = computed(() => {
  const ours = [...everyone.value.values()]
    .filter((summary) => summary.task === task.value && !isPlainTerminal(summary))
    .sort(byAge);
  const parents = new Map(ours.map((summary) => [summary.id, summary.parent]));
  for (const { id } of ours) if (isHere(agents.value.get(id))) shownLive.add(id);
  const wasHere = (id: string) =>
    record.value.past.agents.get(id)?.entries.some((entry) => isHere(entry.value));
  const leads = ours.map(({ id }) => id).filter((id) => teamOf(id, parents) === id);
  const stays = ours
    .filter(({ id }) => shownLive.has(id) || (hasReplayed.value && wasHere(id)))
    .map(
      ({ id, host, created_at }): Stay => ({
        id,
        host,
        team: teamOf(id, parents),
        paint: Math.max(0, leads.indexOf(teamOf(id, parents))),
        from: created_at,
        until: departureOf(id),
      }),
    );
  const members = [...hosts.value.values()]
    .filter((host) => host.state !== "revoked" && !host.other_user)
    .map((host) => host.name);
  const names = new Set([...members, ...stays.map((stay) => stay.host)]);
  const order = [...hostsThen.peek().keys()].filter((name) => names.has(name));
  return JSON.stringify([[...new Set([...order, ...names])], stays]);
});

const tenancy = computed<Tenancy>(() => {
  const [names, stays] = JSON.parse(roster.value) as [string[], Stay[]];
  return names.map((name) => [name, seat(stays.filter((stay) => stay.host === name))]);
});

/** Another shape must show the office this much larger to be worth moving the walls for. */
const WORTH_MOVING = 1.3;
let kept: { subject: string; shape: Shape } | null = null;

/** A plan too wide to read is worth little: the alternative is a tall one, which scrolls. */
function merit(plan: Plan, window: Size): number {
  const isLegible =
    fitScale(plan, { ...window, height: Infinity }) >= LEGIBLE || window.width > window.height;
  return fitScale(plan, window) * (isLegible ? 1 : 100 / plan.width);
}

export const plan = computed<Plan>(() => {
  const window = windowSize.value;
  // Drawing it for a guessed size would mean drawing it twice.
  if (!window) return planOf(layout.value, [], { span: NARROWEST, abreast: 1 });
  const rate = (shape: Shape) => {
    const drawn = planOf(layout.value, tenancy.value, shape);
    return { shape, drawn, merit: merit(drawn, window) };
  };
  const lanes = layout.value === "campus" ? [1, 2, 3, 4] : [1];
  const shapes = lanes.flatMap((abreast) =>
    range(28).map((pods) => ({ abreast, span: NARROWEST + pods * POD })),
  );
  // Of shapes that do equally well, the roomiest has the most space to grow into.
  let best = shapes.map(rate).reduce((a, b) => (b.merit >= a.merit ? b : a));
  const subject = `${task.value} ${layout.value} ${window.width < 600}`;
  const old = kept?.subject === subject ? rate(kept.shape) : null;
  if (old && old.merit * WORTH_MOVING > best.merit) best = old;
  kept = { subject, shape: best.shape };
  return best.drawn;
});

/** The middle of each party's desk top. */
export const places = computed<ReadonlyMap<string, Point>>(() => {
  const { floors, person } = plan.value;
  const found = new Map([[PERSON, { x: person.x + 10, y: person.y - 40 }]]);
  for (const floor of floors) {
    for (const room of floor.rooms) {
      for (const desk of room.desks) {
        const point = { x: floor.x + room.x + desk.x, y: floor.y + room.y + desk.y };
        for (const stay of desk.seat) found.set(stay.id, point);
      }
    }
  }
  return found;
});
