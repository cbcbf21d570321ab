// One section of the Automation view: a title, a way to add to it, and its cards or why it has none.

import "./routines.css";
import { type LucideIcon, Plus } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { describe } from "../api/operations";
import { mayWrite } from "../sharing/rights";
import { showDialog } from "../ui/Modal";
import { Empty, Icon, Problem } from "../ui/parts";

interface Props {
  title: string;
  /** Undefined while they load. */
  cards: VNode[] | undefined;
  error: unknown;
  add: { label: string; dialog: VNode };
  empty: { icon: LucideIcon; title: string; text: ComponentChildren };
}

export function Section({ title, cards, error, add, empty }: Props) {
  return (
    <section class="automation-section" aria-label={title}>
      <div class="automation-section-head">
        <h2>{title}</h2>
        {cards && cards.length > 0 && <span class="panel-count">{cards.length}</span>}
        {mayWrite.value && (
          <button type="button" class="button" onClick={() => showDialog(add.dialog)}>
            <Icon of={Plus} size={14} />
            {add.label}
          </button>
        )}
      </div>
      <Problem text={error ? describe(error) : null} />
      {!cards && !error && <p class="faint">Loading…</p>}
      {cards && cards.length > 0 && <ul class="automata">{cards}</ul>}
      {cards?.length === 0 && (
        <div class="automation-section-empty">
          <Empty icon={empty.icon} title={empty.title}>
            <p>{empty.text}</p>
          </Empty>
        </div>
      )}
    </section>
  );
}
