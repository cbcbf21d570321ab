// What the person has typed and not yet sent. It lives outside the components and outlasts a reload.

import { type Signal, signal } from "@preact/signals";
import { describe, Refusal, run } from "../api/operations";
import { recall, remember } from "../state";

interface Saved {
  text: string;
  ask: boolean;
  /** The last try whose outcome may be unknown. The same text goes with the same key, and so only once. */
  tried: { text: string; key: string } | null;
}

export interface Draft extends Saved {
  sending: boolean;
  problem: string | null;
}

export type Deliver = (text: string, options: { ask: boolean; key: string }) => Promise<void>;

const BLANK: Draft = { text: "", ask: false, tried: null, sending: false, problem: null };
const UNSURE =
  "It may have gone out. Your text is kept, and sending it again unchanged won't deliver it twice.";

const drafts = new Map<string, Signal<Draft>>();

export function draftOf(id: string): Signal<Draft> {
  let draft = drafts.get(id);
  if (!draft) {
    const saved: Partial<Saved> = JSON.parse(recall(`draft.1.${id}`, "sessionStorage") ?? "{}");
    draft = signal({ ...BLANK, ...saved, problem: saved.tried ? UNSURE : null });
    drafts.set(id, draft);
  }
  return draft;
}

export function editDraft(id: string, change: Partial<Draft>): void {
  const draft = draftOf(id);
  draft.value = { ...draft.peek(), ...change };
  const { text, ask, tried } = draft.peek();
  remember(`draft.1.${id}`, text ? JSON.stringify({ text, ask, tried }) : null, "sessionStorage");
}

/** The message exists and has failed, so its key is spent. */
class Failed extends Error {}

export async function sendMessage(target: string, text: string, options: { ask: boolean; key: string }) {
  const { exit, hint } = await run("send", { target, ...options }, text);
  if (exit !== 0) throw new Failed(hint ?? "It was not delivered.");
}

/** Whether it went. */
export async function submitDraft(id: string, deliver: Deliver): Promise<boolean> {
  const { text, ask, tried, sending } = draftOf(id).peek();
  if (sending || !text.trim()) return false;
  const key = tried?.text === text ? tried.key : randomKey();
  editDraft(id, { sending: true, problem: null, tried: { text, key } });
  try {
    await deliver(text, { ask, key });
  } catch (error) {
    // Even a refusal may come after the message was stored, as on a full disk, so the key is kept.
    const isUnsure = error instanceof Refusal ? error.code === "internal" : !(error instanceof Failed);
    const problem = isUnsure ? `${describe(error)} ${UNSURE}` : describe(error);
    editDraft(id, { sending: false, problem, tried: error instanceof Failed ? null : { text, key } });
    return false;
  }
  // The person may have gone on typing.
  const now = draftOf(id).peek().text;
  editDraft(id, { ...BLANK, text: now.startsWith(text) ? now.slice(text.length).trimStart() : now });
  return true;
}

function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");
}
