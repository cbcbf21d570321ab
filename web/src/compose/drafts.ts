// What the person has typed and not yet sent. It lives outside the components and outlasts a reload.

import { type Signal, signal } from "@preact/signals";
import { MAX_ATTACHMENTS } from "../api/generated";
import { describe, Refusal, run } from "../api/operations";
import { checkSize, upload } from "../output/transfer";
import { recall, remember } from "../state";
import { withLine } from "./enclosures";

interface Saved {
  text: string;
  ask: boolean;
  /** The names of the files that a try has published already. */
  attached: string[];
  /** The last try whose outcome may be unknown. The same text goes with the same key, and so only once. */
  tried: { text: string; key: string } | null;
}

export interface Draft extends Saved {
  /** They stay in the browser until the message is sent, and a reload loses them. */
  files: File[];
  /** Of the first of `files`, from 0 to 1. */
  uploaded: number | null;
  sending: boolean;
  problem: string | null;
}

export type Deliver = (text: string, options: { ask: boolean; key: string }) => Promise<void>;

const BLANK: Draft = {
  text: "",
  ask: false,
  attached: [],
  tried: null,
  files: [],
  uploaded: null,
  sending: false,
  problem: null,
};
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
  const { text, ask, attached, tried } = draft.peek();
  const saved: Saved = { text, ask, attached, tried };
  remember(`draft.1.${id}`, text || attached.length > 0 ? JSON.stringify(saved) : null, "sessionStorage");
}

export const isBlank = ({ text, files, attached }: Draft): boolean =>
  !text && files.length + attached.length === 0;

export function attach(id: string, more: File[]): void {
  const { files, attached } = draftOf(id).peek();
  try {
    more.forEach(checkSize);
    if (attached.length + files.length + more.length > MAX_ATTACHMENTS) {
      throw new Error(`A message takes up to ${MAX_ATTACHMENTS} files. Pack them.`);
    }
    editDraft(id, { files: [...files, ...more], problem: null });
  } catch (error) {
    editDraft(id, { problem: describe(error) });
  }
}

/** Each published file moves from `files` to `attached`, so none is sent twice if a later one fails. */
async function publishFiles(id: string, task: string): Promise<void> {
  const now = () => draftOf(id).peek();
  for (const file of now().files) {
    const onProgress = (uploaded: number) => editDraft(id, { uploaded });
    const { name } = (await upload(file, { task, attach: "1" }, { onProgress })).result;
    const files = now().files.filter((each) => each !== file);
    editDraft(id, { files, attached: [...new Set([...now().attached, name])] });
  }
}

/** The message exists and has failed, so its key is spent. */
class Failed extends Error {}

export async function sendMessage(target: string, text: string, options: { ask: boolean; key: string }) {
  const { exit, hint } = await run("send", { target, ...options }, text);
  if (exit !== 0) throw new Failed(hint ?? "It was not delivered.");
}

/** Returns whether the draft was sent. Its files are published in the Task `attachIn`. */
export async function submitDraft(id: string, deliver: Deliver, attachIn = ""): Promise<boolean> {
  const draft = draftOf(id).peek();
  const { text: typed, ask, tried } = draft;
  if (draft.sending || isBlank({ ...draft, text: typed.trim() })) return false;
  editDraft(id, { sending: true, problem: null });
  try {
    await publishFiles(id, attachIn);
  } catch (error) {
    editDraft(id, { sending: false, uploaded: null, problem: `${describe(error)} Nothing was sent.` });
    return false;
  }
  const text = withLine(typed, attachIn, draftOf(id).peek().attached);
  const key = tried?.text === text ? tried.key : randomKey();
  editDraft(id, { uploaded: null, tried: { text, key } });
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
  const { text: now, files } = draftOf(id).peek();
  editDraft(id, { ...BLANK, files, text: now.startsWith(typed) ? now.slice(typed.length).trimStart() : now });
  return true;
}

function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");
}
