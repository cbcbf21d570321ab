// Getting the person's attention: the tab's title, a screen reader, and the browser's notifications.

import { effect, signal, untracked } from "@preact/signals";
import { draftOf, editDraft } from "../compose/drafts";
import { followRoutines, routines } from "../routines/routines";
import { agents, historyComplete, recall, remember, showPanel, task } from "../state";
import { announce, toast } from "../ui/Toasts";
import { nameOf } from "../ui/text";
import { headline, type Need, needs, subjectOf } from "./needs";

export const canNotify = "Notification" in window;
export const notifies = signal(
  canNotify && recall("notify") === "on" && Notification.permission === "granted",
);

export async function toggleNotifications(): Promise<void> {
  const isWanted = !notifies.value;
  notifies.value = isWanted && (await Notification.requestPermission()) === "granted";
  remember("notify", notifies.value ? "on" : null);
  if (isWanted && !notifies.value)
    toast("The browser doesn't allow notifications from this page.", "problem");
}

function notify(text: string): void {
  try {
    new Notification("Longwire needs you", { body: text, icon: "/static/icon.svg" }).onclick = () => {
      window.focus();
      showPanel("needs");
    };
  } catch {
    // Some phones let only a service worker notify.
  }
}

/** An answer that was being typed when its question went away moves to the agent's card. */
function rescueDraft(need: Need): void {
  const draft = draftOf(need.id);
  const stop = effect(() => {
    const { text, sending, tried, problem } = draft.value;
    if (sending) return;
    queueMicrotask(() => {
      stop();
      const agent = agents.value.get(subjectOf(need).id);
      if (!text || !agent) return;
      const own = draftOf(agent.id).value.text;
      // By itself it keeps its key, in case it has gone out already.
      editDraft(agent.id, own ? { text: `${own}\n${text}`, problem } : { text, tried, problem });
      editDraft(need.id, { text: "", tried: null, problem: null });
      toast(
        `That no longer waits for you. What you had typed is on the card of ${nameOf(agent)}.`,
        "problem",
      );
    });
  });
}

export function watchNeeds(): void {
  followRoutines();
  effect(() => {
    const waiting = needs.value.length;
    document.title = `${waiting ? `(${waiting}) ` : ""}${task.value} · Agent office`;
  });

  let known: ReadonlyMap<string, Need> | null = null;
  effect(() => {
    if (!historyComplete.value || !(routines.value.list || routines.value.error)) return;
    const before = known;
    const now = new Map(needs.value.map((need) => [need.id, need]));
    known = now;
    if (!before) return;
    untracked(() => {
      for (const need of before.values()) if (!now.has(need.id)) rescueDraft(need);
      const [first, ...others] = [...now.values()].filter((need) => !before.has(need.id));
      if (!first) return;
      const text = others.length ? `${headline(first)}, and ${others.length} more` : headline(first);
      announce(`Needs you: ${text}`);
      if (notifies.value && !document.hasFocus()) notify(text);
    });
  });
}
