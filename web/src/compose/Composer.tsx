// A message field. Ctrl+Enter or Cmd+Enter sends; Enter alone is a new line.

import "./composer.css";
import { SendHorizontal } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, Problem } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { type Deliver, draftOf, editDraft, submitDraft } from "./drafts";

const SHORTCUT = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘↵" : "Ctrl+↵";

interface Props {
  /** Names the draft. */
  id: string;
  label: string;
  placeholder?: string;
  deliver: Deliver;
  mayAsk?: boolean;
  /** Typing goes on, and nothing can be sent. */
  isHeld?: boolean;
}

export function Composer({ id, label, placeholder, deliver, mayAsk = false, isHeld = false }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const { text, ask, sending, problem } = draftOf(id).value;

  useLayoutEffect(() => {
    const element = field.current;
    if (!element) return;
    element.style.height = "";
    if (text && element.scrollHeight) element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  async function send() {
    if (isHeld) return;
    field.current?.focus();
    if (await submitDraft(id, deliver)) announce("Sent.");
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) void send();
  }

  return (
    <div class="composer">
      <div class="composer-box">
        <textarea
          ref={field}
          rows={1}
          aria-label={label}
          aria-keyshortcuts="Control+Enter Meta+Enter"
          placeholder={placeholder ?? `${label}…`}
          value={text}
          onInput={(event) => editDraft(id, { text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        {text && (
          <div class="composer-foot">
            {mayAsk && (
              <label class="check">
                <input type="checkbox" checked={ask} onChange={() => editDraft(id, { ask: !ask })} />
                Ask for a reply
              </label>
            )}
            <kbd class="faint">{SHORTCUT}</kbd>
            <button type="button" class="button primary" aria-disabled={sending || isHeld} onClick={send}>
              <Icon of={SendHorizontal} size={13} />
              {sending ? "Sending" : "Send"}
            </button>
          </div>
        )}
      </div>
      <Problem text={text ? problem : null} />
    </div>
  );
}
