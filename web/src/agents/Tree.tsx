// The Task's agents, as a tree of cards.

import "./tree.css";
import { computed, signal, useSignalEffect } from "@preact/signals";
import { ChevronRight, ChevronsDownUp, ChevronsUpDown, Plus, Search, SearchX } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { mayWrite } from "../sharing/rights";
import { selection, task } from "../state";
import { showDialog } from "../ui/Modal";
import { Empty, Icon, IconButton, VERBATIM } from "../ui/parts";
import { statusWords } from "../ui/status";
import { count, handleOf, nameOf } from "../ui/text";
import { agentsPaced, type Member } from "../world";
import { Card } from "./Card";
import { type Branch, descendants, familyTree } from "./family";
import { isReplaying, ReplayNote } from "./replay";
import { StartDialog } from "./StartDialog";

const filter = signal("");
const showArchived = signal(false);
const collapsed = signal<ReadonlySet<string>>(new Set());

const own = computed(() => [...agentsPaced.value.values()].filter((agent) => !agent.otherTask));
const terms = computed(() => filter.value.toLowerCase().split(/\s+/).filter(Boolean));
/** The first paint doesn't wait for cards that are out of sight. */
const hasPainted = signal(false);
const FIRST_CARDS = 12;
const tree = computed(() =>
  familyTree(hasPainted.value ? own.value : own.value.slice(0, FIRST_CARDS), isWanted),
);

task.subscribe(() => {
  filter.value = "";
});

function isWanted(agent: Member): boolean {
  if (terms.value.length === 0) return showArchived.value || !agent.archived;
  const { kind, host, branch, roles, stale } = agent;
  const words = [handleOf(agent), kind, host, branch, statusWords(agent, stale), ...roles]
    .join(" ")
    .toLowerCase();
  return terms.value.every((term) => words.includes(term));
}

function toggle(id: string): void {
  const next = new Set(collapsed.value);
  if (!next.delete(id)) next.add(id);
  collapsed.value = next;
}

export function Tree() {
  const archived = own.value.filter((agent) => agent.archived).length;
  const parents = tree.value.filter((branch) => branch.children.length).map((branch) => branch.agent.id);
  const isFolded = parents.every((id) => collapsed.value.has(id));

  useEffect(() => {
    hasPainted.value = true;
  }, []);
  useSignalEffect(() => {
    if (selection.value?.type !== "agent") return;
    document.getElementById(`card-${selection.value.id}`)?.scrollIntoView({ block: "nearest" });
  });

  return (
    <section class="panel tree" aria-labelledby="tree-title">
      <div class="panel-head">
        <h2 id="tree-title" tabIndex={-1}>
          Agents <span class="panel-count">{own.value.length - archived}</span>
        </h2>
        {parents.length > 0 && (
          <IconButton
            icon={isFolded ? ChevronsUpDown : ChevronsDownUp}
            label={isFolded ? "Expand all" : "Collapse all"}
            onClick={() => {
              collapsed.value = new Set(isFolded ? [] : parents);
            }}
          />
        )}
        {mayWrite.value && (
          <button
            type="button"
            class="button"
            disabled={isReplaying.value}
            onClick={() => showDialog(<StartDialog />)}
          >
            <Icon of={Plus} size={14} />
            Start agent
          </button>
        )}
      </div>
      <div class="tree-tools">
        <div class="search">
          <Icon of={Search} size={14} />
          <input
            type="search"
            class="input"
            aria-label="Filter agents"
            placeholder="Name, host, status, role…"
            value={filter.value}
            onInput={(event) => {
              filter.value = event.currentTarget.value;
            }}
            {...VERBATIM}
          />
        </div>
        <ReplayNote>Sending and other actions are off.</ReplayNote>
      </div>
      <div class="panel-body">
        <Level branches={tree.value} />
        {tree.value.length === 0 &&
          (filter.value ? (
            <Empty icon={SearchX} title="No agent matches" />
          ) : (
            <p class="empty">No agents in this Task.</p>
          ))}
        {archived > 0 && !filter.value && (
          <button
            type="button"
            class="link tree-archived"
            onClick={() => {
              showArchived.value = !showArchived.value;
            }}
          >
            {showArchived.value ? "Hide" : "Show"} {count(archived, "archived agent")}
          </button>
        )}
      </div>
    </section>
  );
}

function Level({ branches }: { branches: Branch[] }) {
  return (
    <ul class="tree-level">
      {branches.map((branch) => {
        const { agent, children } = branch;
        const isOpen = terms.value.length > 0 || !collapsed.value.has(agent.id);
        return (
          <li key={agent.id}>
            <Card agent={agent} />
            {children.length > 0 && <Fold branch={branch} isOpen={isOpen} />}
            {children.length > 0 && isOpen && <Level branches={children} />}
          </li>
        );
      })}
    </ul>
  );
}

/** A folded branch still tells of the agents in it that wait for the person. */
function Fold({ branch, isOpen }: { branch: Branch; isOpen: boolean }) {
  const below = descendants(branch);
  const blocked = below.filter((agent) => agent.status === "blocked" && !agent.stale).length;
  return (
    <button
      type="button"
      class="tree-fold"
      aria-expanded={isOpen}
      disabled={terms.value.length > 0}
      onClick={() => toggle(branch.agent.id)}
    >
      <Icon of={ChevronRight} size={13} />
      <span class="clip">
        {count(below.length, "agent")} under {nameOf(branch.agent)}
      </span>
      {!isOpen && blocked > 0 && (
        <span class="chip" data-tone="amber">
          {blocked} blocked
        </span>
      )}
    </button>
  );
}
