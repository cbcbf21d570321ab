// The true state of things at a moment, from the present and the past. Null stands for the present.

import type { AgentSummary, JobSummary, LiveAgent, LiveHost } from "../api/generated";
import type { Past } from "./past";
import { append } from "./sorted";

/** An agent with no change on record before `moment` was, from its creation, as it was first known. */
export function summariesAt(
  present: ReadonlyMap<string, LiveAgent>,
  past: Past,
  moment: number | null,
): AgentSummary[] {
  if (moment === null) return [...present.values()];
  const summaries: AgentSummary[] = [];
  for (const id of new Set([...present.keys(), ...past.agents.keys()])) {
    const track = past.agents.get(id);
    const recorded = track?.at(moment);
    if (recorded) summaries.push(recorded);
    if (recorded !== undefined) continue;
    const first = track?.firstKnown ?? present.get(id);
    if (first && first.created_at <= moment) summaries.push(first);
  }
  return summaries;
}

/** A record that starts with a host's going offline says that it was online until then. */
export function hostStateAt(host: LiveHost, past: Past, moment: number | null): LiveHost["state"] {
  if (moment === null) return host.state;
  const track = past.hosts.get(host.name);
  return track ? (track.at(moment) ?? "online") : host.state;
}

export const isOpen = (job: JobSummary): boolean => ["starting", "running", "paused"].includes(job.status);

/** A job that is older than the record has been as it is now. */
export function openJobsAt(
  present: ReadonlyMap<string, JobSummary>,
  past: Past,
  moment: number | null,
): JobSummary[] {
  if (moment === null) return [...present.values()].filter(isOpen);
  const recorded = [...past.jobs.values()].flatMap((track) => track.at(moment) ?? []);
  const older = [...present.values()].filter((job) => !past.jobs.has(job.id));
  return [...recorded, ...older].filter(isOpen);
}

/** By agent. A role that is older than the record has been held as it is now. */
export function rolesAt(
  present: ReadonlyMap<string, LiveAgent>,
  past: Past,
  moment: number | null,
): Map<string, string[]> {
  if (moment === null) return new Map([...present.values()].map((agent) => [agent.id, agent.roles]));
  const roles = new Map<string, string[]>();
  const recorded = new Set<string>();
  for (const track of past.roles.values()) {
    for (const { value } of track.entries) if (value) recorded.add(`${value.agent} ${value.role}`);
    const held = track.at(moment);
    if (held) append(roles, held.agent, held.role);
  }
  for (const agent of present.values()) {
    for (const role of agent.roles) if (!recorded.has(`${agent.id} ${role}`)) append(roles, agent.id, role);
  }
  return roles;
}
