// The graph's lines: conversations, lineage and open jobs.

import { computed, useComputed } from "@preact/signals";
import { along, curve, type Point } from "../canvas/geometry";
import type { Route } from "../canvas/Sky";
import { counted, nameOf } from "../canvas/words";
import { selection } from "../state";
import { agentsThen, everyone, jobsThen, moment, PERSON, pairKey } from "../world";
import { bow, chart } from "./chart";
import { pairs, tally } from "./network";

/** With more edges than this, only the selected ones carry their count. */
const FEW = 30;
const NODE_RADIUS = 31;

const isShown = (id: string) => id === PERSON || agentsThen.value.has(id);

function partyName(id: string): string {
  const summary = everyone.peek().get(id);
  return summary ? nameOf(summary) : "you";
}

/** Edges with failures come last, and so lie on top. */
const ordered = computed(() =>
  pairs.value.toSorted((a, b) => Math.sign(a.troubled.length) - Math.sign(b.troubled.length)),
);

/** Where each edge has its count, while there are few enough for all to have one. */
const shares = computed(() => {
  const found = new Map<string, number>();
  const taken: Point[] = [];
  for (const { key, a, b, troubled } of pairs.value.length > FEW ? [] : ordered.value.toReversed()) {
    const route = bow(a, b);
    if (!route) continue;
    const share = clearShare(route, troubled.length > 0, taken);
    const { x, y } = along(...route, share);
    found.set(key, share);
    taken.push(...(troubled.length ? [-30, 0, 30] : [0]).map((aside) => ({ x: x + aside, y })));
  }
  return found;
});

const edges = computed(() =>
  ordered.value
    .filter(({ a, b }) => isShown(a) && isShown(b))
    .map((pair) => ({ key: pair.key, a: pair.a, b: pair.b, ...tally(pair, moment.value) }))
    .filter(({ count }) => count > 0),
);

export function Conversations() {
  const isCrowded = pairs.value.length > FEW;
  return (
    <g class="conversations" data-crowded={isCrowded}>
      {edges.value.map(({ key, ...edge }) => (
        <Edge key={key} {...edge} share={shares.value.get(key)} isCrowded={isCrowded} />
      ))}
    </g>
  );
}

interface Props {
  a: string;
  b: string;
  count: number;
  failed: number;
  share: number | undefined;
  isCrowded: boolean;
}

function Edge({ a, b, count, failed, share, isCrowded }: Props) {
  const emphasis = useComputed(() => {
    const chosen = selection.value;
    if (chosen?.type === "edge")
      return pairKey(chosen.a, chosen.b) === pairKey(a, b) ? "selected" : undefined;
    return chosen?.id === a || chosen?.id === b ? "near" : undefined;
  }).value;
  const route = bow(a, b);
  if (!route) return null;
  const d = curve(...route);
  const label = `${partyName(a)} and ${partyName(b)}, ${counted(count, "message")}${failed ? `, ${failed} of ${count} failed` : ""}`;
  const select = () => {
    selection.value = { type: "edge", a, b };
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a drawing has no button element
    <g
      class="edge"
      role="button"
      tabindex={-1}
      data-rove="edge"
      data-emphasis={emphasis}
      data-failed={failed > 0 || undefined}
      aria-label={label}
      aria-pressed={emphasis === "selected"}
      onClick={select}
      onKeyDown={(event) => (event.key === "Enter" || event.key === " ") && select()}
    >
      <path class="edge-reach" d={d} />
      <path
        class="edge-line"
        d={d}
        stroke-width={1.5 + Math.min(8, Math.floor(Math.log2(count))) * (isCrowded ? 0.5 : 1)}
      />
      {(!isCrowded || emphasis || failed > 0) && (
        <Count
          at={along(...route, share ?? clearShare(route, failed > 0))}
          text={failed ? `${failed} of ${count} failed` : `${count}`}
        />
      )}
    </g>
  );
}

/** How far along an edge its count is clearest of nodes, their names, and the counts at `taken`. */
function clearShare(route: Route, isWide: boolean, taken: Point[] = []): number {
  const nodes = [...chart.value.places.values()];
  const room = (share: number) => {
    const { x, y } = along(...route, share);
    const fromNodes = nodes.map((node) => Math.hypot((node.x - x) * (isWide ? 0.65 : 1), node.y + 18 - y));
    return Math.min(70, ...fromNodes, ...taken.map((spot) => 40 + Math.hypot(spot.x - x, spot.y - y)));
  };
  return [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74].reduce((best, share) =>
    room(share) > room(best) ? share : best,
  );
}

function Count({ at, text }: { at: Point; text: string }) {
  const width = 13 + text.length * (text.length > 5 ? 5.4 : 7);
  return (
    <g class="edge-count" transform={`translate(${at.x} ${at.y})`}>
      <rect x={-width / 2} y="-9.5" width={width} height="19" rx="9.5" />
      <text y="3.8">{text}</text>
    </g>
  );
}

/** A straight arrow from rim to rim. */
function arrow(from: Point, to: Point): string {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const back = (distance: number, aside = 0) =>
    `${(to.x - dx * distance - dy * aside).toFixed(1)} ${(to.y - dy * distance + dx * aside).toFixed(1)}`;
  const tip = NODE_RADIUS + 2;
  return `M${back(length - NODE_RADIUS)}L${back(tip)}M${back(tip + 7, 4.5)}L${back(tip)}L${back(tip + 7, -4.5)}`;
}

/** This is text, so that the arrows are worked out again only when an agent comes or goes. */
const parentPairs = computed(() =>
  [...agentsThen.value.values()]
    .map(({ id, parent }) => (parent && isShown(parent) ? `${parent} ${id}` : ""))
    .join(),
);

const lineage = computed(() =>
  parentPairs.value
    .split(",")
    .map((pair) => {
      const [from, to] = pair.split(" ").map((id) => chart.value.places.get(id));
      return from && to ? arrow(from, to) : "";
    })
    .join(""),
);

export const Lineage = () => <path class="pen lineage-line" d={lineage} />;

export function Jobs() {
  return (
    <>
      {jobsThen.value.map((job) => {
        const route = isShown(job.parent) && bow(job.parent, job.child, -0.2);
        const label = `Open job from ${partyName(job.parent)} to ${partyName(job.child)}: ${job.title}`;
        return (
          route && (
            <path key={job.id} class="pen job-line" d={curve(...route)}>
              <title>{label}</title>
            </path>
          )
        );
      })}
    </>
  );
}
