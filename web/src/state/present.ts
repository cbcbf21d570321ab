// What is true now, on every host and in every Task, as the daemon last told it.

import { type Signal, signal } from "@preact/signals";
import type { Agent, Hello, Host, Job, News, Patch, StateFrame, Task } from "../api/types";

export const agents = signal<ReadonlyMap<string, Agent>>(new Map());
/** By id. Everything else names a host by its name. */
export const hosts = signal<ReadonlyMap<string, Host>>(new Map());
export const tasks = signal<ReadonlyMap<string, Task>>(new Map());
export const jobs = signal<ReadonlyMap<string, Job>>(new Map());
export const dismissed = signal<ReadonlyMap<string, true>>(new Map());
/** How often each shared table has changed. `connections` tells one daemon's counts from the next's. */
export const revisions = signal<ReadonlyMap<string, number>>(new Map());
export const connections = signal(0);
export const relay = signal<NonNullable<StateFrame["relay"]>>("none");
export const pending = signal<readonly string[]>([]);
export const news = signal<readonly News[]>([]);

export const readOnly = signal(true);
export const defaultLayout = signal<Hello["layout"]>("building");
export const kinds = signal<readonly string[]>([]);
/** Whether the first state has come. */
export const loaded = signal(false);

export function applyHello(hello: Hello): void {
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

function patch<T>(table: Signal<ReadonlyMap<string, T>>, rows: Patch<T> | undefined, isWhole: boolean) {
  if (!rows && !isWhole) return;
  const next = new Map(isWhole ? [] : table.value);
  for (const [key, row] of Object.entries(rows ?? {})) {
    if (row === null) next.delete(key);
    else next.set(key, row);
  }
  table.value = next;
}
