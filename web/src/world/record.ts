// The indexed history, kept up to date. Each change publishes a new wrapper around the same index.

import { signal } from "@preact/signals";
import { historyComplete, onHistory } from "../state";
import { Archive, Past } from "./past";

let past = new Past();
let archive = new Archive();

export const record = signal({ past });
export const post = signal({ archive });

function publish(): void {
  record.value = { past };
  post.value = { archive };
}

onHistory(({ messages, changes, reset, live }) => {
  if (reset) [past, archive] = [new Past(), new Archive()];
  for (const change of changes) past.record(change);
  for (const message of messages) archive.put(message);
  if (reset) publish();
  if (live && changes.length) record.value = { past };
  if (live && messages.length) post.value = { archive };
});

// What is stored may come in a thousand pieces, and nothing is worked out from it until the last.
historyComplete.subscribe(publish);
