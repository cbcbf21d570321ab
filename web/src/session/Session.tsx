// An opened agent: its transcript and, if it has one, its terminal. This is always the present.

import type { LiveAgent } from "../api/generated";
import "./session.css";
import { computed } from "@preact/signals";
import { Lock, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { Facts, MessageField } from "../agents/Card";
import { isReplaying } from "../agents/replay";
import { isReachable } from "../needs/needs";
import { agents, isNarrow, opened, readOnly } from "../state";
import { Modal } from "../ui/Modal";
import { Empty, IconButton } from "../ui/parts";
import { StatusMark } from "../ui/StatusMark";
import { Toasts } from "../ui/Toasts";
import { handleOf, nameOf } from "../ui/text";
import { Terminal } from "./Terminal";
import { Transcript } from "./Transcript";

function close(): void {
  opened.value = null;
}

export const hasSession = computed(() => agents.value.has(opened.value ?? ""));

export function Session() {
  const agent = agents.value.get(opened.value ?? "");
  return agent ? <Opened key={agent.id} agent={agent} /> : null;
}

function Opened({ agent }: { agent: LiveAgent }) {
  const hasTerminal = agent.interface === "terminal" && !agent.other_user;
  const [tab, setTab] = useState<"Terminal" | "Transcript">("Terminal");
  const hasTabs = hasTerminal && isNarrow.value;
  const stale = !isReachable(agent.host);

  return (
    <Modal class="session" data-wide={hasTerminal} label={`Agent ${nameOf(agent)}`} onDismiss={close}>
      <div class="session-head">
        <div>
          <div class="session-title">
            <h2 class="clip">{nameOf(agent)}</h2>
            <code class="card-handle clip">{handleOf(agent)}</code>
            <StatusMark agent={agent} stale={stale} />
            {isReplaying.value && (
              <span class="chip" data-tone="accent">
                Now, not the replay
              </span>
            )}
          </div>
          <Facts agent={{ ...agent, stale }} isHidden={agent.hidden} />
        </div>
        <IconButton icon={X} label="Close the agent" onClick={close} />
      </div>
      {hasTabs && (
        <div class="segments session-tabs">
          {(["Terminal", "Transcript"] as const).map((name) => (
            <button key={name} type="button" aria-pressed={tab === name} onClick={() => setTab(name)}>
              {name}
            </button>
          ))}
        </div>
      )}
      <div class="session-panes">
        {(!hasTabs || tab === "Transcript") && (
          <section class="session-talk" aria-label="Transcript">
            {agent.other_user && agent.interface !== "chat" ? (
              <Empty icon={Lock} title={`Only ${agent.other_user} can read this agent`}>
                <p>
                  A terminal may show anything on its host, so a shared Task has copies of chat agents only.
                </p>
              </Empty>
            ) : (
              <Transcript agent={agent} isReachable={!stale} />
            )}
            {!readOnly.value && <MessageField id={agent.id} isOfPresent />}
          </section>
        )}
        {hasTerminal && (!hasTabs || tab === "Terminal") && <Terminal agent={agent} isReachable={!stale} />}
      </div>
      {/* The rest of the page is inert meanwhile, and a screen reader hears nothing from it. */}
      <Toasts />
    </Modal>
  );
}
