// The frame of the panel on the right.

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isNarrow, panel, selection, side } from "../state";
import { IconButton } from "../ui/parts";

interface Props {
  label: string;
  title: string;
  mark?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

let opener: Element | null = null;

function close(): void {
  if (selection.value) selection.value = null;
  else panel.value = null;
  if (opener instanceof HTMLElement || opener instanceof SVGElement) opener.focus();
}

export function Side({ label, title, mark, tools, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  const isDetails = side.value === "details";

  useLayoutEffect(() => {
    const focused = document.activeElement;
    const isLost = focused === null || focused === document.body;
    if (!isLost) opener = focused;
    // Someone who walks through the agents keeps their place.
    if (!isDetails || isLost || isNarrow.peek()) heading.current?.focus({ preventScroll: true });
  }, []);

  return (
    <aside
      class="panel side"
      aria-label={label}
      data-sheet={isDetails}
      onKeyDown={(event) =>
        event.key === "Escape" && !(event.target instanceof HTMLTextAreaElement) && close()
      }
    >
      <div class="panel-head">
        <h2 ref={heading} id="side-title" tabIndex={-1}>
          <span class="clip">{title}</span> {mark}
        </h2>
        {tools}
        {(isDetails || !isNarrow.value) && <IconButton icon={X} label={`Close ${label}`} onClick={close} />}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <div class="panel-body" tabIndex={0}>
        {children}
      </div>
    </aside>
  );
}
