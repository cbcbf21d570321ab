// The start of a message's body, all of it on demand, and its attachments.

import { useComputed, useSignal } from "@preact/signals";
import type { HistoryMessage } from "../api/generated";
import { wholeBody } from "../api/operations";
import { withoutLine } from "../compose/enclosures";
import { hosts } from "../state";
import { useAction } from "../ui/hooks";
import { LongText } from "../ui/LongText";
import { Problem } from "../ui/parts";
import { sizeOf } from "../ui/text";
import { Attachments } from "./Attachments";

export function Body({ message }: { message: HistoryMessage }) {
  const whole = useSignal<string | null>(null);
  const { busy, problem, perform } = useAction();
  const start = message.is_cut ? `${message.preview}…` : message.preview;
  const text = whole.value ?? start;
  const attached = message.attachments;

  const owner = useComputed(
    () => [...hosts.value.values()].find(({ name }) => name === message.from.host)?.other_user,
  ).value;
  if (owner && !message.preview) return <p class="faint">Only {owner} can read its text.</p>;

  const toggle = () =>
    perform(async () => {
      whole.value = whole.value === null ? await wholeBody(message) : null;
    });

  return (
    <div class="long-text">
      <LongText text={attached.length > 0 ? withoutLine(text) : text} />
      {message.is_cut && (
        <button type="button" class="link" aria-disabled={busy} onClick={toggle}>
          {whole.value === null ? `Show all (${sizeOf(message.size)})` : "Show less"}
        </button>
      )}
      <Problem text={problem} />
      {attached.length > 0 && <Attachments named={attached} />}
    </div>
  );
}
