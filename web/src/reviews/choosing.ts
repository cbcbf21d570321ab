// Choosing lines of a file: by a click, a drag, or the arrows and Enter. Shift extends the choice.

import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { DiffLine } from "../api/generated";
import { announce } from "../ui/Toasts";
import { count } from "../ui/text";

export interface Row {
  line: DiffLine;
  hunk: number;
}

const LEAP = 20;

export function useChoosing(rows: Row[], onChoose: (lines: DiffLine[]) => void) {
  const element = useRef<HTMLDivElement>(null);
  const isDragging = useRef(false);
  const range = useSignal({ anchor: 0, cursor: 0, isOpen: false });

  /** A range stays in its hunk, since the diff lacks the lines between two. */
  function lines(): DiffLine[] {
    const { anchor, cursor } = range.value;
    const between = rows.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
    return between.filter(({ hunk }) => hunk === rows[anchor]?.hunk).map(({ line }) => line);
  }

  function move(cursor: number, extend: boolean) {
    range.value = { anchor: extend ? range.value.anchor : cursor, cursor, isOpen: extend };
  }

  function choose() {
    isDragging.current = false;
    range.value = { ...range.value, isOpen: false };
    onChoose(lines());
  }

  function focus(at: number, extend = false) {
    move(at, extend);
    element.current?.querySelectorAll<HTMLElement>("button.gutter")[at]?.focus();
  }

  function onKeyDown(event: KeyboardEvent, at: number) {
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: LEAP,
      PageUp: -LEAP,
      Home: -at,
      End: rows.length,
      Escape: 0,
    };
    const step = steps[event.key as keyof typeof steps];
    if (step === undefined) return;
    event.preventDefault();
    if (range.value.cursor !== at) move(at, false); // the focus came some other way
    focus(Math.max(0, Math.min(at + step, rows.length - 1)), event.shiftKey);
    if (event.shiftKey) announce(`${count(lines().length, "line")} chosen.`);
  }

  function onMouseDown(event: MouseEvent, at: number) {
    if (event.button !== 0) return;
    event.preventDefault(); // or a drag would select text
    focus(at, event.shiftKey);
    isDragging.current = true;
    addEventListener("mouseup", choose, { once: true });
  }

  /** One with no pointer: a key, or a screen reader. */
  function onClick(event: MouseEvent, at: number) {
    if (event.detail > 0) return;
    if (!range.value.isOpen || range.value.cursor !== at) move(at, false);
    choose();
  }

  return {
    element,
    focus,
    /** Those of a range that is still being chosen. */
    lines: range.value.isOpen ? lines() : null,
    row: (at: number) => ({ onMouseEnter: () => isDragging.current && move(at, true) }),
    button: (at: number) => ({
      tabIndex: at === range.value.cursor ? 0 : -1,
      onKeyDown: (event: KeyboardEvent) => onKeyDown(event, at),
      onMouseDown: (event: MouseEvent) => onMouseDown(event, at),
      onClick: (event: MouseEvent) => onClick(event, at),
    }),
  };
}
