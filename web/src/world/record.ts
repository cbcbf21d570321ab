// The indexed history, kept up to date. Each arrival publishes a new wrapper around the same index.

import { signal } from "@preact/signals";
import { onHistory } from "../state";
import { Archive, Past } from "./past";

export const record = signal({ past: new Past() });
export const post = signal({ archive: new Archive() });

onHistory(({ messages, changes, reset }) => {
  if (reset || changes.length) {
    const past = reset ? new Past() : record.peek().past;
    for (const change of changes) past.record(change);
    record.value = { past };
  }
  if (reset || messages.length) {
    const archive = reset ? new Archive() : post.peek().archive;
    for (const message of messages) archive.put(message);
    post.value = { archive };
  }
});
