// Handing the selected notes to an agent, as one message.

import { SendHorizontal } from "lucide-preact";
import { useState } from "preact/hooks";
import type { ReviewNoteView } from "../api/generated";
import { Refusal, run } from "../api/operations";
import { causeOf } from "../details/delivery";
import { mayWrite } from "../sharing/rights";
import { agents, task } from "../state";
import { useAction } from "../ui/hooks";
import { Icon, Problem } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { count, digits, nameOf } from "../ui/text";
import { isUnsent, tick, ticked } from "./notes";

const UNSURE = "The daemon didn't answer. If the notes went out, each will say so.";

/** `likely` has the names or ids of the agents to offer first. */
export function HandOver({ notes, likely = [] }: { notes: ReviewNoteView[]; likely?: string[] }) {
  const { busy, problem, perform } = useAction();
  const [picked, setPicked] = useState<string | null>(null);
  const [ask, setAsk] = useState(false);
  const open = notes.filter((note) => !note.resolved);
  if (!mayWrite.value || open.length === 0) return null;

  const chosen = open.filter(({ id }) => ticked.value.has(id));
  const unsent = open.filter(isUnsent);
  const reachable = [...agents.value.values()].filter((agent) => !agent.archived && !agent.why_not.message);
  const own = reachable.filter((agent) => agent.task === task.value);
  const others = reachable.filter((agent) => agent.task !== task.value);
  const guess = likely.flatMap((word) => own.filter(({ id, name }) => id === word || name === word))[0];
  const target = picked === null ? guess : reachable.find(({ id }) => id === picked);

  async function send() {
    if (!target) throw new Error("Choose the agent that is to get them.");
    const args = { task: task.value, target: target.id, note: chosen.map(({ id }) => id), ask };
    const { result } = await run("review_send", args).catch((error) => {
      throw error instanceof Refusal ? error : new Error(UNSURE);
    });
    if (result.status === "not_delivered") throw new Error(`Not delivered. ${causeOf(result.reason)}`);
    tick(chosen, false);
    announce(`Sent ${count(chosen.length, "note")} to ${nameOf(target)}.`);
  }

  const options = (list: typeof own) =>
    list.map((agent) => (
      <option key={agent.id} value={agent.id}>
        {nameOf(agent)} on {agent.host}
      </option>
    ));
  const [words, act] =
    chosen.length > 0
      ? ["Clear", () => tick(chosen, false)]
      : [
          unsent.length > 0 ? `Select ${digits(unsent.length)} unsent` : "Select all",
          () => tick(unsent.length > 0 ? unsent : open, true),
        ];
  return (
    <fieldset class="hand-over" aria-label="Hand notes to an agent">
      <Problem text={chosen.length > 0 ? problem : null} />
      <p>
        <b>{chosen.length > 0 ? `${digits(chosen.length)} selected` : count(open.length, "open note")}</b>
        <button type="button" class="link" onClick={act}>
          {words}
        </button>
      </p>
      {chosen.length > 0 && (
        <>
          <label class="check">
            <input type="checkbox" checked={ask} onChange={() => setAsk(!ask)} />
            Ask for a reply
          </label>
          <select
            class="input"
            aria-label="Agent"
            value={target?.id ?? ""}
            onChange={(event) => setPicked(event.currentTarget.value)}
          >
            <option value="">{reachable.length > 0 ? "Choose an agent" : "No agent takes messages"}</option>
            {options(own)}
            {others.length > 0 && <optgroup label="Other Tasks">{options(others)}</optgroup>}
          </select>
          <button type="button" class="button primary" aria-disabled={busy} onClick={() => perform(send)}>
            <Icon of={SendHorizontal} size={13} />
            Send {count(chosen.length, "note")}
          </button>
        </>
      )}
    </fieldset>
  );
}
