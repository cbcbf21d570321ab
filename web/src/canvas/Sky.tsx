// The layer on which envelopes fly. The compositor moves them, so the picture beneath is not painted again.

import { useLayoutEffect, useRef } from "preact/hooks";
import { reducedMotion } from "../state";
import { moment } from "../world";
import type { Leg } from "../world/journey";
import { Envelope } from "./Envelope";
import { FLIGHT, liveFlights, replayedFlights } from "./flights";
import { along, type Point, range } from "./geometry";

/** A quadratic curve: from, control, to. */
export type Route = readonly [Point, Point, Point];
type Props = { routeOf: (leg: Leg) => Route | null };

const KEYFRAMES = 24;

function poseAt(route: Route, progress: number): string {
  const share = reducedMotion.value ? 1 : progress * progress * (3 - 2 * progress);
  const { x, y } = along(...route, share);
  const lift = Math.sin(share * Math.PI);
  const tilt = Math.sign(route[2].x - route[0].x) * (share - 0.5) * 50 * lift;
  return `translate(${x}px, ${y}px) rotate(${tilt}deg) scale(${0.85 + 0.3 * lift})`;
}

export function Sky({ routeOf }: Props) {
  return (
    <div class="sky" aria-hidden="true">
      {moment.value === null
        ? liveFlights.value.map((leg) => {
            const route = routeOf(leg);
            return route && <LiveEnvelope key={leg.message.id} leg={leg} route={route} />;
          })
        : // These have no keys and take the elements in turn, so that a busy replay makes no new ones.
          replayedFlights.value.map(({ progress, ...leg }) => {
            const route = routeOf(leg);
            return (
              route && (
                <div
                  class="flight"
                  data-message={leg.message.id}
                  style={{ transform: poseAt(route, progress) }}
                >
                  <Envelope kind={leg.message.kind} />
                </div>
              )
            );
          })}
    </div>
  );
}

/** With reduced motion, an envelope is only shown for a moment where it lands. */
function LiveEnvelope({ leg, route }: { leg: Leg; route: Route }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (reducedMotion.value) return;
    const transform = range(KEYFRAMES + 1).map((frame) => poseAt(route, frame / KEYFRAMES));
    const animation = element.current?.animate(
      { transform },
      { duration: FLIGHT, delay: leg.time - performance.now() },
    );
    return () => animation?.cancel();
  }, [leg, JSON.stringify(route)]);
  return (
    <div ref={element} class="flight" data-message={leg.message.id} style={{ transform: poseAt(route, 1) }}>
      <Envelope kind={leg.message.kind} />
    </div>
  );
}
