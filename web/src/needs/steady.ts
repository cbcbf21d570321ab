// A click must land on what the person was looking at. So the list keeps its order and its gaps while
// the pointer is over it, and buttons that have just appeared, moved or changed wait for a moment.

import { useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Need } from "./needs";

const SETTLE_MS = 700;

export interface Slot {
  need: Need;
  isGone: boolean;
}

/** While `isFrozen`, what has gone leaves its slot, and what is new goes to the end. */
export function useSlots(needs: readonly Need[], isFrozen: boolean): Slot[] {
  const slots = useRef<Slot[]>([]);
  const left = new Map(needs.map((need) => [need.id, need]));
  const kept = (isFrozen ? slots.current : []).map(({ need }) => {
    const current = left.get(need.id);
    left.delete(need.id);
    return { need: current ?? need, isGone: !current };
  });
  slots.current = [...kept, ...[...left.values()].map((need) => ({ need, isGone: false }))];
  return slots.current;
}

const checks = new Set<() => void>();

/** To be called after anything that may have moved a row. */
export function checkPlaces(): void {
  for (const check of checks) check();
}

export const resizes = new ResizeObserver(checkPlaces);

/** Whether `element` has been in its place, and about the same `subject`, for long enough to be seen. */
export function useSettled(element: RefObject<HTMLElement | null>, subject: unknown): boolean {
  const settledOn = useSignal<{ subject: unknown } | null>(null);

  useLayoutEffect(() => {
    let place: number | undefined;
    let timer: number | undefined;
    function check() {
      const row = element.current;
      if (!row) return;
      // Scrolling is the person's own doing.
      const now = Math.round(
        row.getBoundingClientRect().top + (row.closest(".panel-body, .automation")?.scrollTop ?? 0),
      );
      if (place !== undefined && Math.abs(now - place) <= 1) return;
      place = now;
      settledOn.value = null;
      clearTimeout(timer);
      timer = setTimeout(() => {
        settledOn.value = { subject };
      }, SETTLE_MS);
    }
    check();
    checks.add(check);
    return () => {
      checks.delete(check);
      clearTimeout(timer);
    };
  }, [subject]);

  return settledOn.value !== null && settledOn.value.subject === subject;
}
