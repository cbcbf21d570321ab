// A message field. Ctrl+Enter or Cmd+Enter sends; Enter alone is a new line.

import "./composer.css";
import { SendHorizontal } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, Problem } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { attach, type Deliver, draftOf, editDraft, isBlank, submitDraft } from "./drafts";
import { AttachButton, Files } from "./Files";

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
  /** The Task that attached files are published in. Without it, none can be attached. */
  attachIn?: string;
}

export function Composer({
  id,
  label,
  placeholder,
  deliver,
  mayAsk = false,
  isHeld = false,
  attachIn,
}: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const draft = draftOf(id).value;
  const { text, ask, sending, problem } = draft;

  useLayoutEffect(() => {
    const element = field.current;
    if (!element) return;
    element.style.height = "";
    if (text && element.scrollHeight) element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  async function send() {
    if (isHeld) return;
    field.current?.focus();
    if (await submitDraft(id, deliver, attachIn)) announce("Sent.");
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) void send();
  }

  function takeFiles(event: Event, data: DataTransfer | null) {
    if (!attachIn || !data?.files.length) return;
    // A copy of text may come with a picture of it.
    if (event.type === "paste" && data.types.includes("text/plain")) return;
    event.preventDefault();
    attach(id, [...data.files]);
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
          onInput={({ currentTarget: { value } }) =>
            editDraft(id, { text: value, problem: value ? problem : null })
          }
          onKeyDown={onKeyDown}
          onPaste={(event) => takeFiles(event, event.clipboardData)}
          onDrop={(event) => takeFiles(event, event.dataTransfer)}
        />
        {attachIn && <AttachButton id={id} />}
        <Files id={id} />
        {!isBlank(draft) && (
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
      <Problem text={problem} />
    </div>
  );
}
