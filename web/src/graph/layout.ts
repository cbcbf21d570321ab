// Where the nodes go. d3-force is run to rest before anything is drawn, so the graph never jiggles.

import {
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
  type SimulationNodeDatum,
} from "d3-force";
import { clamp, type Point } from "../canvas/geometry";

export interface Tie {
  source: string;
  target: string;
  /** Parent and child are held together more firmly than those who only talk. */
  isLineage: boolean;
}

type Node = SimulationNodeDatum & { id: string };

const TICKS = 140;

/** Nodes that are in `settled` stay there. `aspect` is the width to aim for, as a share of the height. */
export function arrange(
  ids: string[],
  ties: Tie[],
  aspect: number,
  settled: ReadonlyMap<string, Point>,
): Map<string, Point> {
  const nodes = ids.map((id, index): Node => {
    const own = settled.get(id);
    if (own) return { id, fx: own.x, fy: own.y };
    const tie = ties.find((each) => each.target === id && settled.has(each.source));
    const near = tie && settled.get(tie.source);
    return near ? { id, x: near.x + 60 * Math.cos(index), y: near.y + 60 * Math.sin(index) } : { id };
  });
  const isCrowd = ids.length > 30;
  const degree = new Map<string, number>();
  for (const tie of ties)
    for (const id of [tie.source, tie.target]) degree.set(id, (degree.get(id) ?? 0) + 1);
  const links = forceLink<Node, Tie>(ties.map((tie) => ({ ...tie })))
    .id((node) => node.id)
    .distance((_, index) => (ties[index]?.isLineage ? (isCrowd ? 110 : 175) : 230))
    .strength((_, index) => {
      const { source, target, isLineage } = ties[index] as Tie;
      return isLineage
        ? 0.8
        : (isCrowd ? 0.04 : 0.15) / Math.min(degree.get(source) ?? 1, degree.get(target) ?? 1);
    });
  const stretch = clamp(aspect, 0.45, 2);
  forceSimulation(nodes)
    .stop()
    .alphaDecay(1 - 0.005 ** (1 / TICKS))
    .force("link", links)
    .force(
      "charge",
      forceManyBody()
        .strength(isCrowd ? -520 : -1100)
        .theta(1.1),
    )
    .force("collide", forceCollide(isCrowd ? 60 : 76).iterations(2))
    .force("x", forceX().strength(0.11 / stretch))
    .force("y", forceY().strength(0.11 * stretch))
    .tick(TICKS);
  return new Map(nodes.map(({ id, x = 0, y = 0 }) => [id, { x: Math.round(x), y: Math.round(y) }]));
}
