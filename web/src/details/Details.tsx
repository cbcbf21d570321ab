// The messages of the selected agent, or between the two ends of the selected edge.

import type { HistoryMessage, Party } from "../api/generated";
import "./details.css";
import { ArrowLeftRight, SquareTerminal } from "lucide-preact";
import { Facts, MessageField } from "../agents/Card";
import { isStale, ReplayNote } from "../agents/replay";
import { Side } from "../shell/Side";
import { agents, isNarrow, openAgent, readOnly, type Selection, selection } from "../state";
import { Icon } from "../ui/parts";
import { StatusMark } from "../ui/StatusMark";
import { digits, nameOf, visible } from "../ui/text";
import { agentsThen, jobsThen, messagesThen, PERSON } from "../world";
import { Messages } from "./Messages";

const MOST_PEERS = 12;

function select(next: Selection): void {
  selection.value = next;
}

/** An agent that is gone is still named in its messages. */
function label(id: string, messages: readonly HistoryMessage[]): string {
  if (id === PERSON) return "You";
  const last = messages.at(-1);
  const known =
    agentsThen.value.get(id) ?? agents.value.get(id) ?? (last?.from.id === id ? last.from : last?.to);
  return known ? nameOf(known) : "An agent";
}

export function Details() {
  const chosen = selection.value;
  if (!chosen) return null;
  if (chosen.type === "agent") return <OfAgent key={chosen.id} id={chosen.id} />;
  return <OfEdge key={`${chosen.a} ${chosen.b}`} a={chosen.a} b={chosen.b} />;
}

function OfAgent({ id }: { id: string }) {
  const messages = messagesThen.value.filter(({ from, to }) => from.id === id || to.id === id);
  const agent = agentsThen.value.get(id);
  const now = agents.value.get(id);
  const job = jobsThen.value.find((each) => each.child === id);
  return (
    <Side
      label="Details"
      title={label(id, messages)}
      mark={agent && <StatusMark agent={agent} stale={isStale(agent)} />}
      tools={
        now && (
          <button type="button" class="button" onClick={() => openAgent(id)}>
            <Icon of={SquareTerminal} size={14} />
            Open agent
          </button>
        )
      }
    >
      <ReplayNote />
      {agent && <Facts agent={agent} />}
      {now && (
        <dl class="particulars">
          {agent?.otherTask && <Particular name="Other task" value={agent.task} />}
          <Particular name="Job" value={job?.title} />
          <Particular name="Folder" value={now.cwd} />
          <Particular name="Model" value={now.model} />
          <Particular name="Mode" value={now.mode} />
          <Particular
            name="Scope"
            value={now.hidden ? `${now.scope}, hidden from other agents` : now.scope}
          />
        </dl>
      )}
      {/* Elsewhere its card is in sight, with the same draft. */}
      {!readOnly.value && (isNarrow.value || agent?.otherTask) && <MessageField id={id} />}
      <Peers id={id} messages={messages} />
      <Messages messages={messages} />
    </Side>
  );
}

function Particular({ name, value }: { name: string; value: string | null | undefined }) {
  if (!value) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd class="prose">{visible(value)}</dd>
    </>
  );
}

/** The agent's busiest edges, which can be selected from here too. */
function Peers({ id, messages }: { id: string; messages: readonly HistoryMessage[] }) {
  const peers = new Map<string, { party: Party; total: number }>();
  for (const { from, to } of messages) {
    const party = from.id === id ? to : from;
    peers.set(party.id, { party, total: (peers.get(party.id)?.total ?? 0) + 1 });
  }
  if (peers.size === 0) return null;
  const busiest = [...peers.values()].sort((a, b) => b.total - a.total).slice(0, MOST_PEERS);
  return (
    <ul class="peers" aria-label="Conversations">
      {busiest.map(({ party, total }) => (
        <li key={party.id}>
          <button type="button" class="button" onClick={() => select({ type: "edge", a: id, b: party.id })}>
            <Icon of={ArrowLeftRight} size={12} />
            <span class="visually-hidden">Messages with</span>
            <span class="clip">{nameOf(agentsThen.value.get(party.id) ?? party)}</span>
            <span class="faint">{digits(total)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function OfEdge({ a, b }: { a: string; b: string }) {
  const messages = messagesThen.value.filter(
    ({ from, to }) => (from.id === a && to.id === b) || (from.id === b && to.id === a),
  );
  const ends = [...new Set([a, b])].flatMap((id) => agentsThen.value.get(id) ?? []);
  return (
    <Side label="Details" title={`${label(a, messages)} and ${b === PERSON ? "you" : label(b, messages)}`}>
      <ReplayNote />
      <ul class="peers" aria-label="Its ends">
        {ends.map((agent) => (
          <li key={agent.id}>
            <button type="button" class="button" onClick={() => select({ type: "agent", id: agent.id })}>
              <span class="clip">{nameOf(agent)}</span>
              <StatusMark agent={agent} stale={isStale(agent)} />
            </button>
          </li>
        ))}
      </ul>
      <Messages messages={messages} />
    </Side>
  );
}
