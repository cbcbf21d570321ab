// What is true now, on every host and in every Task, as the daemon last told it.

import { type Signal, signal } from "@preact/signals";
import type {
  HelloFrame,
  LinkState,
  LiveAgent,
  LiveHost,
  LiveJob,
  LiveTask,
  News,
  StateFrame,
} from "../api/generated";

export const agents = signal<ReadonlyMap<string, LiveAgent>>(new Map());
/** The hosts, by id. Everything else refers to a host by its name. */
export const hosts = signal<ReadonlyMap<string, LiveHost>>(new Map());
export const tasks = signal<ReadonlyMap<string, LiveTask>>(new Map());
export const jobs = signal<ReadonlyMap<string, LiveJob>>(new Map());
export const dismissed = signal<ReadonlyMap<string, boolean>>(new Map());
/** How often each shared table has changed. `connections` tells one daemon's counts from the next's. */
export const revisions = signal<ReadonlyMap<string, number>>(new Map());
export const connections = signal(0);
export const relay = signal<LinkState>("none");
export const pending = signal<readonly string[]>([]);
export const news = signal<readonly News[]>([]);

export const readOnly = signal(true);
export const defaultLayout = signal<HelloFrame["layout"]>("building");
export const kinds = signal<readonly string[]>([]);
/** Whether the first state has come. */
export const loaded = signal(false);

export function applyHello(hello: HelloFrame): void {
  readOnly.value = hello.read_only;
  defaultLayout.value = hello.layout;
  kinds.value = hello.kinds;
}

/** `isWhole`: what the frame leaves out is gone. */
export function applyState(frame: StateFrame, isWhole: boolean): void {
  patch(agents, frame.agents, isWhole);
  patch(hosts, frame.hosts, isWhole);
  patch(tasks, frame.tasks, isWhole);
  patch(jobs, frame.jobs, isWhole);
  patch(dismissed, frame.dismissed, isWhole);
  patch(revisions, frame.revisions, isWhole);
  if (isWhole) connections.value++;
  if (frame.relay) relay.value = frame.relay;
  if (frame.pending || isWhole) pending.value = frame.pending ?? [];
  if (frame.news || isWhole) news.value = frame.news ?? [];
  loaded.value = true;
}

function patch<T>(
  table: Signal<ReadonlyMap<string, T>>,
  rows: Record<string, T | null> | null | undefined,
  isWhole: boolean,
) {
  if (!rows && !isWhole) return;
  const next = new Map(isWhole ? [] : table.value);
  for (const [key, row] of Object.entries(rows ?? {})) {
    if (row === null) next.delete(key);
    else next.set(key, row);
  }
  table.value = next;
}
