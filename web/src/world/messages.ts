// What a message's steps say about it.

import type { HistoryMessage, HistoryStep, Status } from "../api/generated";

export const PERSON = "person";

export const sentAt = (message: HistoryMessage): number => (message.steps[0] as HistoryStep).time;

/** The step that held at `moment`, or the latest if that is null. */
export function stepAt(message: HistoryMessage, moment: number | null): HistoryStep {
  const { steps } = message;
  let index = steps.length - 1;
  while (moment !== null && index > 0 && (steps[index] as HistoryStep).time > moment) index--;
  return steps[index] as HistoryStep;
}

export const hasArrived = (status: Status): boolean => status === "delivered" || status === "replied";
export const hasFailed = (status: Status): boolean => status === "not_delivered" || status === "unconfirmed";

/** A conversation's key, which is the same for both directions. */
export const pairKey = (a: string, b: string): string => (a < b ? `${a} ${b}` : `${b} ${a}`);
