// What to say of a message's delivery. While all is well, that is nothing.

import type { HistoryMessage, HistoryStep } from "../api/generated";
import type { Tone } from "../ui/status";
import { visible } from "../ui/text";

export const KINDS = { request: "Request", reply: "Reply", notice: "Notice", created: "Created" };

const CAUSES: Record<string, string> = {
  expired: "Its host didn't collect it in time.",
  host_revoked: "A host was revoked.",
  agent_gone: "The agent had stopped.",
  no_inbox: "The agent has no inbox.",
  not_allowed: "Its host doesn't allow it.",
  refused: "The relay refused it.",
  cancelled: "It was cancelled.",
  relay_lost_data: "The relay lost its records.",
  interrupted: "The receiving side was interrupted while handing it over.",
};

export interface Remark {
  tone: Tone;
  badge: string | null;
  text: string;
}

export function causeOf(reason: string | null): string {
  return reason ? (CAUSES[reason] ?? `The reason given is ${reason}.`) : "No reason was given.";
}

export function remarkOn(
  message: HistoryMessage,
  { status, reason, held, detail }: HistoryStep,
): Remark | null {
  const cause = detail ? `The agent's own settings refused it: ${visible(detail)}` : causeOf(reason);
  if (status === "not_delivered") return { tone: "red", badge: "Not delivered", text: cause };
  if (status === "unconfirmed") {
    return { tone: "amber", badge: "Unconfirmed", text: `${cause} It may have been delivered.` };
  }
  if (held && status === "collected") {
    return { tone: "amber", badge: "Held", text: "The loop guard waits for you to release it." };
  }
  if (message.receiver_offline && status === "queued") {
    return {
      tone: "grey",
      badge: null,
      text: `${message.to.host} looked offline. The relay holds this for it.`,
    };
  }
  return null;
}
