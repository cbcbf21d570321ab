// The current Task at the moment on show.

import { computed, signal } from "@preact/signals";
import type { AgentSummary, HistoryMessage, JobSummary, LiveHost } from "../api/generated";
import { agents, hosts, jobs, task } from "../state";
import { firstContact, hostNames, taskMessages } from "./members";
import { sentAt } from "./messages";
import { record } from "./record";
import { hostStateAt, openJobsAt, rolesAt, summariesAt } from "./snapshot";
import { countUntil } from "./sorted";

export interface Member extends AgentSummary {
  roles: readonly string[];
  /** It is of another Task, and has exchanged messages with this one. */
  otherTask: boolean;
  /** Its host can't be reached, so its status is the last that was heard. */
  stale: boolean;
}

export interface World {
  /** By name, this host first. Another person's host belongs only to the Tasks that it has agents in. */
  hosts: ReadonlyMap<string, LiveHost>;
  /** By id, oldest first, archived ones too. A member is the same object for as long as it doesn't change. */
  agents: ReadonlyMap<string, Member>;
  /** The open ones. */
  jobs: readonly JobSummary[];
  /** Those sent so far, oldest first. `stepAt(message, moment.value)` is the status of one. */
  messages: readonly HistoryMessage[];
}

/** The time on show, or null while following live. */
export const moment = signal<number | null>(null);
task.subscribe(() => {
  moment.value = null;
});

export const hostsThen = computed<World["hosts"]>(() => {
  // A revoked host's name may have been taken again, and then the later entry in the map wins.
  const rank = (host: LiveHost) => Number(host.state !== "revoked");
  const known = [...hosts.value.values()].filter(
    (host) => !host.other_user || hostNames.value.has(host.name),
  );
  const byName = new Map(known.sort((a, b) => rank(a) - rank(b)).map((h) => [h.name, h]));
  const ordered = [...byName.values()].sort(
    (a, b) =>
      Number(b.this_host) - Number(a.this_host) ||
      Number(!b.other_user) - Number(!a.other_user) ||
      (a.name < b.name ? -1 : 1),
  );
  return new Map(
    ordered.map((host) => [
      host.name,
      { ...host, state: hostStateAt(host, record.value.past, moment.value) },
    ]),
  );
});

const made = new WeakMap<AgentSummary, Member>();

function memberOf(
  summary: AgentSummary,
  roles: readonly string[],
  otherTask: boolean,
  stale: boolean,
): Member {
  const old = made.get(summary);
  if (old?.otherTask === otherTask && old.stale === stale && old.roles.join() === roles.join()) return old;
  const member = { ...summary, roles, otherTask, stale };
  made.set(summary, member);
  return member;
}

export const byAge = (a: AgentSummary, b: AgentSummary): number =>
  a.created_at - b.created_at || (a.id < b.id ? -1 : 1);

export const agentsThen = computed<World["agents"]>(() => {
  const { past } = record.value;
  const roles = rolesAt(agents.value, past, moment.value);
  const members = new Map<string, Member>();
  for (const summary of summariesAt(agents.value, past, moment.value).sort(byAge)) {
    const otherTask = summary.task !== task.value;
    if (otherTask && !hasMadeContact(summary.id)) continue;
    const stale = hostsThen.value.get(summary.host)?.state !== "online";
    members.set(summary.id, memberOf(summary, roles.get(summary.id) ?? [], otherTask, stale));
  }
  return members;
});

function hasMadeContact(id: string): boolean {
  const time = firstContact.value.get(id);
  return time !== undefined && time <= (moment.value ?? time);
}

export const jobsThen = computed<World["jobs"]>(() =>
  openJobsAt(jobs.value, record.value.past, moment.value).filter(
    (job) => job.task === task.value && agentsThen.value.has(job.child),
  ),
);

export const messagesThen = computed<World["messages"]>(() => {
  const all = taskMessages.value;
  return moment.value === null ? all : all.slice(0, countUntil(all, moment.value, sentAt));
});

export const world = computed<World>(() => ({
  hosts: hostsThen.value,
  agents: agentsThen.value,
  jobs: jobsThen.value,
  messages: messagesThen.value,
}));
