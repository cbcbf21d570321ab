// The graph's nodes: a ring around each agent's portrait, with its status, name and host.

import { useComputed } from "@preact/signals";
import type { Point } from "../canvas/geometry";
import { Name, Sign } from "../canvas/Signs";
import { describe, nameOf } from "../canvas/words";
import { openAgent, selection } from "../state";
import { LOOKS, lookOf, statusWords } from "../ui/status";
import { agentsThen, everyone } from "../world";

export function PersonNode({ x, y }: Point) {
  return (
    <div class="node" data-tone="accent" style={{ left: `${x}px`, top: `${y}px` }}>
      <span class="ring" />
      <span class="node-words">
        <b>You</b>
      </span>
    </div>
  );
}

export function AgentNode({ id, x, y }: Point & { id: string }) {
  const agent = useComputed(() => agentsThen.value.get(id)).value;
  const isSelected = useComputed(() => selection.value?.type === "agent" && selection.value.id === id).value;
  if (!agent) return null;
  const look = lookOf(agent);
  const parent = everyone.peek().get(agent.parent ?? "");
  const label = describe(agent, parent ? nameOf(parent) : null);
  return (
    <button
      type="button"
      class="node"
      style={{ left: `${x}px`, top: `${y}px` }}
      tabIndex={-1}
      data-rove="agent"
      data-agent={id}
      data-look={look}
      data-tone={agent.stale ? "grey" : LOOKS[look].tone}
      data-other-task={agent.otherTask || undefined}
      aria-label={label}
      aria-pressed={isSelected}
      title={label}
      onClick={() => {
        selection.value = { type: "agent", id };
      }}
      onDblClick={() => openAgent(id)}
    >
      <span class="ring" />
      <Sign look={look} stale={agent.stale} />
      <span class="node-words">
        <Name name={nameOf(agent)} /> {agent.archived && <span class="node-mark">Archived</span>}{" "}
        <span class="node-detail clip">
          {!agent.archived && `${statusWords(agent, agent.stale)} · `}
          {agent.host}
        </span>{" "}
        {agent.otherTask && <span class="node-mark">Other task</span>}
      </span>
    </button>
  );
}
