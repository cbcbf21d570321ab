// The frame of whatever the Output view has open.

import { ArrowLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "../ui/parts";
import { choose, chosen } from "./place";

interface Props {
  title: string;
  facts: ComponentChildren;
  tools?: ComponentChildren;
  foot?: ComponentChildren;
  children: ComponentChildren;
}

const openEntry = () => document.querySelector<HTMLElement>('.output-entry[aria-current="true"]');

export function Pane({ title, facts, tools, foot, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);

  // Where the list and this take turns, the focus goes with them.
  useLayoutEffect(() => {
    if (chosen.value && !openEntry()?.offsetParent) heading.current?.focus();
  }, [chosen.value]);

  function back() {
    choose(null);
    requestAnimationFrame(() => openEntry()?.focus());
  }

  return (
    <section class="output-pane" aria-label={title}>
      <div class="pane-head">
        <span class="pane-back">
          <IconButton icon={ArrowLeft} label="Back to the list" onClick={back} />
        </span>
        <h3 ref={heading} class="clip" tabIndex={-1}>
          {title}
        </h3>
        <p class="faint">{facts}</p>
        <div class="pane-tools">{tools}</div>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <div class="pane-body" tabIndex={0}>
        {children}
      </div>
      {foot}
    </section>
  );
}
