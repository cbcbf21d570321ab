// The buttons of one thing that needs the person.

import { useRef } from "preact/hooks";
import { openAgent, readOnly } from "../state";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";
import { useSettled } from "./steady";

export interface Option {
  label: string;
  isMain?: boolean;
  act: () => Promise<unknown>;
}

interface Props {
  options: Option[];
  /** What the buttons act on. When it changes they wait again. */
  subject?: unknown;
  /** The id of an agent to offer to open. */
  opens?: string;
}

export function Choices({ options, subject, opens }: Props) {
  const row = useRef<HTMLDivElement>(null);
  const { busy, problem, perform } = useAction();
  const isReady = useSettled(row, subject) && !busy;

  function choose({ act }: Option) {
    if (!isReady) return;
    // A key that is held or pressed again must find no button.
    row.current?.closest("li")?.focus({ preventScroll: true });
    void perform(act);
  }

  return (
    <>
      <div ref={row} class="choices">
        {!readOnly.value &&
          options.map((option) => (
            <button
              // A new subject gets new buttons, so the focus can't rest on one that now means something else.
              key={`${option.label} ${subject}`}
              type="button"
              class={option.isMain ? "button primary" : "button"}
              aria-disabled={!isReady}
              onClick={() => choose(option)}
            >
              {option.label}
            </button>
          ))}
        {opens && (
          <button type="button" class="button quiet" onClick={() => openAgent(opens)}>
            Open agent
          </button>
        )}
      </div>
      <Problem text={problem} />
    </>
  );
}
