// The connection that keeps the state fresh, and comes back by itself.

import { batch, signal } from "@preact/signals";
import { namingOthers } from "../sharing/people";
import { applyHello, applyState, historyReader } from "../state";
import type { LiveFrame } from "./generated";
import { authorization, hasToken, openSocket } from "./link";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** `away`: the daemon doesn't answer. `refused`: it does, and doesn't know this link. */
export const connection = signal<"connecting" | "live" | "away" | "refused">("connecting");

/** Whether an image attached to a message is shown in place. */
export const inlineImages = signal(false);

let failures = 0;

export function connect(): void {
  if (!hasToken) {
    connection.value = "refused";
    return;
  }
  const socket = openSocket("/api/live");
  const readHistory = historyReader();
  let isFirstState = true;
  socket.onmessage = (event: MessageEvent<string>) => {
    const frame: LiveFrame = JSON.parse(event.data);
    batch(() => {
      if (frame.type === "hello") {
        applyHello(frame);
        inlineImages.value = frame.inline_images;
      } else if (frame.type === "history") readHistory(namingOthers(frame));
      else {
        applyState(frame, isFirstState);
        isFirstState = false;
        failures = 0;
        connection.value = "live";
      }
    });
  };
  socket.onclose = () => {
    if (connection.value === "live") connection.value = "away";
    void reconnect();
  };
}

/** A browser doesn't say why a WebSocket failed, so a plain request finds out. */
async function reconnect(): Promise<void> {
  for (;;) {
    const delay = Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS);
    await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random() / 2)));
    const answer = await fetch("/api/ping", { headers: authorization }).catch(() => null);
    if (answer?.ok) return connect();
    if (answer?.status === 401 || answer?.status === 403) {
      connection.value = "refused";
      return;
    }
    connection.value = "away";
  }
}
