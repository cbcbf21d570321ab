// A button that opens a menu.

import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Modal } from "./Modal";
import { Icon } from "./parts";

export interface Choice {
  label: string;
  icon?: LucideIcon;
  /** Set for each of a group of which one holds. */
  checked?: boolean;
  detail?: string;
  /** A line goes above it. */
  apart?: boolean;
  choose: () => void;
}

interface Props {
  label: string;
  class?: string;
  disabled?: boolean;
  /** Asked when the menu opens, so that it doesn't change under the pointer. */
  choices: () => Choice[];
  children: ComponentChildren;
}

const GAP = 6;

export function Menu({ label, choices, disabled, children, class: classes = "button quiet square" }: Props) {
  const [open, setOpen] = useState<{ anchor: DOMRect; choices: Choice[] } | null>(null);
  return (
    <>
      <button
        type="button"
        class={classes}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={open !== null}
        disabled={disabled}
        onClick={(event) =>
          setOpen({ anchor: event.currentTarget.getBoundingClientRect(), choices: choices() })
        }
      >
        {children}
      </button>
      {open && <Popup label={label} {...open} close={() => setOpen(null)} />}
    </>
  );
}

function Popup(props: { label: string; anchor: DOMRect; choices: Choice[]; close: () => void }) {
  const { label, anchor, choices, close } = props;
  const list = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const box = list.current?.parentElement;
    if (!box) return;
    const within = (wanted: number, room: number) => `${Math.max(GAP, Math.min(wanted, room - GAP))}px`;
    box.style.left = within(anchor.left, innerWidth - box.offsetWidth);
    box.style.top = within(anchor.bottom + GAP, innerHeight - box.offsetHeight);
  }, [anchor]);

  function onKeyDown(event: KeyboardEvent) {
    const items = [...(list.current?.querySelectorAll("button") ?? [])];
    const at = items.indexOf(document.activeElement as HTMLButtonElement);
    const next = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined && event.key !== "Tab") return;
    event.preventDefault();
    if (next === undefined) close();
    else items.at(next)?.focus();
  }

  return (
    <Modal class="menu" label={label} onDismiss={close} onClick={close}>
      <div ref={list} role="menu" aria-label={label} onKeyDown={onKeyDown}>
        {choices.map(({ label, icon, checked, detail, apart, choose }) => (
          <button
            key={label}
            type="button"
            class={apart ? "apart" : undefined}
            {...(checked === undefined
              ? { role: "menuitem" }
              : { role: "menuitemradio", "aria-checked": checked })}
            // Once the menu has closed and given the focus back, for a dialog to return it there too.
            onClick={() => setTimeout(choose)}
          >
            {icon && <Icon of={icon} />}
            <span class="clip">{label}</span>
            {detail && <span class="faint">{detail}</span>}
          </button>
        ))}
      </div>
    </Modal>
  );
}
