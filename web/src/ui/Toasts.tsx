// What the page tells the person in passing, on screen and to a screen reader.

import { signal } from "@preact/signals";
import { Check, TriangleAlert, X } from "lucide-preact";
import { Icon, IconButton, Said } from "./parts";

const SHOWN_MS = 5000;
const MOST_SHOWN = 3;

interface Toast {
  id: number;
  text: string;
  kind: "done" | "problem";
}

const toasts = signal<readonly Toast[]>([]);
const spoken = signal({ id: 0, text: "" });
let lastId = 0;

/** Only a screen reader tells this. */
export function announce(text: string): void {
  spoken.value = { id: ++lastId, text };
}

/** A problem stays until it is closed. */
export function toast(text: string, kind: Toast["kind"] = "done"): void {
  const id = ++lastId;
  toasts.value = [...toasts.peek().filter((each) => each.text !== text), { id, text, kind }].slice(
    -MOST_SHOWN,
  );
  if (kind === "done") setTimeout(() => close(id), SHOWN_MS);
}

function close(id: number): void {
  toasts.value = toasts.value.filter((each) => each.id !== id);
}

export function Toasts() {
  return (
    <div class="toasts" role="log" aria-label="Updates">
      {toasts.value.map(({ id, text, kind }) => (
        <div key={id} class="toast" data-tone={kind === "done" ? "green" : "red"}>
          <Icon of={kind === "done" ? Check : TriangleAlert} />
          <p>
            <Said text={text} />
          </p>
          <IconButton icon={X} label="Close this update" onClick={() => close(id)} />
        </div>
      ))}
      <p key={spoken.value.id} class="visually-hidden">
        {spoken.value.text}
      </p>
    </div>
  );
}
