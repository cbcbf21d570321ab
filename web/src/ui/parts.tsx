// Small pieces that every panel uses.

import "./parts.css";
import { Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Tone } from "./status";
import { visible, when } from "./text";

export function Icon({ of: Shape, size = 15 }: { of: LucideIcon; size?: number }) {
  return <Shape class="icon" size={size} aria-hidden="true" />;
}

type IconButtonProps = { icon: LucideIcon; label: string } & ButtonHTMLAttributes<HTMLButtonElement>;

export function IconButton({ icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" class="button quiet square" aria-label={label} title={label} {...rest}>
      <Icon of={icon} size={16} />
    </button>
  );
}

export function Note(props: { tone?: Tone; icon?: LucideIcon; children: ComponentChildren }) {
  return (
    <div class="note" data-tone={props.tone ?? "grey"}>
      <Icon of={props.icon ?? Info} size={14} />
      <div>{props.children}</div>
    </div>
  );
}

/** The daemon's own words, in which a command stands between backticks. */
export function Said({ text }: { text: string }) {
  return (
    <>
      {visible(text)
        .split(/`([^`]+)`/)
        .map((part, at) => (at % 2 ? <code key={part}>{part}</code> : part))}
    </>
  );
}

/** What went wrong, if anything did. */
export function Problem({ text }: { text: string | null }) {
  if (!text) return null;
  return (
    <div role="alert">
      <Note tone="red" icon={TriangleAlert}>
        <Said text={text} />
      </Note>
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon of={props.icon} size={20} />
      </span>
      <p class="empty-title">{props.title}</p>
      {props.children}
    </div>
  );
}

export function Time({ at }: { at: number }) {
  const date = new Date(at);
  return (
    <time class="faint time" dateTime={date.toISOString()}>
      {when(at)}
    </time>
  );
}

type Control = { id: string; class: string; "aria-describedby": string | undefined };

/** A labelled control. `children` gets the attributes that tie the control to its label and hint. */
export function Field(props: {
  label: string;
  hint?: string;
  children: (control: Control) => ComponentChildren;
}) {
  const id = useId();
  const hintId = props.hint && `${id}-hint`;
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children({ id, class: "input", "aria-describedby": hintId })}
      {props.hint && (
        <p class="faint" id={hintId}>
          {props.hint}
        </p>
      )}
    </div>
  );
}

export const NAME_RULE = "Lower-case letters, digits, - and _, starting with a letter.";
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;
