// The layer on which envelopes fly. Each has a compositor layer, so the picture beneath is not painted again.

import { reducedMotion } from "../state";
import { Envelope } from "./Envelope";
import { type Flight, flights } from "./flights";
import { along, type Point } from "./geometry";

/** A quadratic curve: from, control, to. */
export type Route = readonly [Point, Point, Point];

const ease = (share: number) => share * share * (3 - 2 * share);

export function Sky({ routeOf }: { routeOf: (flight: Flight) => Route | null }) {
  // Envelopes take the elements in turn, so a busy replay makes no new ones.
  return (
    <div class="sky" aria-hidden="true">
      {flights.value.map((flight) => {
        const route = routeOf(flight);
        if (!route) return null;
        const share = reducedMotion.value ? 1 : ease(flight.progress);
        const { x, y } = along(...route, share);
        const lift = Math.sin(share * Math.PI);
        const tilt = Math.sign(route[2].x - route[0].x) * (share - 0.5) * 50 * lift;
        const transform = `translate(${x}px, ${y}px) rotate(${tilt}deg) scale(${0.85 + 0.3 * lift})`;
        return (
          <div class="flight" data-message={flight.message.id} data-to={flight.to} style={{ transform }}>
            <Envelope kind={flight.message.kind} />
          </div>
        );
      })}
    </div>
  );
}
