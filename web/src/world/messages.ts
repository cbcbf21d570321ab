// What a message's steps say about it.

import type { Message, MessageStatus, Step } from "../api/types";

export const PERSON = "person";

export const sentAt = (message: Message): number => (message.steps[0] as Step).time;

/** The step that held at `moment`, or the latest if that is null. */
export function stepAt(message: Message, moment: number | null): Step {
  const { steps } = message;
  let index = steps.length - 1;
  while (moment !== null && index > 0 && (steps[index] as Step).time > moment) index--;
  return steps[index] as Step;
}

export const hasArrived = (status: MessageStatus): boolean => status === "delivered" || status === "replied";
export const hasFailed = (status: MessageStatus): boolean =>
  status === "not_delivered" || status === "unconfirmed";

/** The same for both directions. */
export const pairKey = (a: string, b: string): string => (a < b ? `${a} ${b}` : `${b} ${a}`);
