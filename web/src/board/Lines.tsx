// The lines between items.

import { X } from "lucide-preact";
import type { LineView } from "../api/generated";
import { type Box, centreOf, type Point } from "../canvas/geometry";
import { mayWrite } from "../sharing/rights";
import { Icon } from "../ui/parts";
import { complain, connect } from "./changes";
import { boxes, drawn, isOurLine, lines } from "./state";

const HEAD = 9;

/** From the side of one box to the facing side of the other, with an arrow's head. */
function route(from: Box, to: Box): { shaft: string; head: string; middle: Point } {
  const [a, b] = [centreOf(from), centreOf(to)];
  const across = Math.abs(b.x - a.x) - (from.width + to.width) / 2;
  const down = Math.abs(b.y - a.y) - (from.height + to.height) / 2;
  const isAcross = across > 40 || across > down;
  const way = isAcross ? { x: Math.sign(b.x - a.x) || 1, y: 0 } : { x: 0, y: Math.sign(b.y - a.y) || 1 };
  const ahead = ({ x, y }: Point, by: number, aside = 0): Point => ({
    x: x + way.x * by + way.y * aside,
    y: y + way.y * by + way.x * aside,
  });
  const start = ahead(a, (isAcross ? from.width : from.height) / 2);
  const tip = ahead(b, -(isAcross ? to.width : to.height) / 2 - 2);
  const end = ahead(tip, -HEAD);
  const bend = Math.max(16, (isAcross ? across : down) / 2);
  const list = (...points: Point[]) => points.map(({ x, y }) => `${x} ${y}`).join(" ");
  return {
    shaft: `M${list(start)}C${list(ahead(start, bend), ahead(end, -bend), end)}`,
    head: `M${list(tip, ahead(end, 0, 5), ahead(end, 0, -5))}z`,
    middle: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 },
  };
}

export function Lines() {
  const hand = drawn.value;
  const from = hand && boxes.value.get(hand.id);
  const to = hand && (boxes.value.get(hand.over ?? "") ?? { ...hand.to, width: 0, height: 0 });
  return (
    <>
      {lines.value.map((line) => (
        <Drawn key={`${line.source.id}:${line.target.id}`} line={line} />
      ))}
      {from && to && (
        <div class="board-line" data-drawing>
          <Arrow {...route(from, to)} />
        </div>
      )}
    </>
  );
}

/** A line's button is for a pointer. With a keyboard, lines are removed in each item's list. */
function Drawn({ line: { source, target } }: { line: LineView }) {
  const [from, to] = [boxes.value.get(source.id), boxes.value.get(target.id)];
  if (!from || !to) return null;
  const path = route(from, to);
  const label = `Remove the line from ${source.name} to ${target.name}`;
  return (
    <div class="board-line" data-from={source.type}>
      <Arrow {...path} />
      {mayWrite.value && isOurLine({ source, target }) && (
        <button
          type="button"
          tabIndex={-1}
          aria-label={label}
          title={label}
          style={{ left: `${path.middle.x}px`, top: `${path.middle.y}px` }}
          onClick={() => connect(source, target, { remove: true }).catch(complain)}
        >
          <Icon of={X} size={12} />
        </button>
      )}
    </div>
  );
}

function Arrow({ shaft, head }: { shaft: string; head: string }) {
  return (
    <svg width="1" height="1" aria-hidden="true">
      <path class="line-reach" d={shaft} />
      <path class="line-shaft" d={shaft} />
      <path class="line-head" d={head} />
    </svg>
  );
}
