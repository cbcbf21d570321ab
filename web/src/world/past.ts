// The history of every Task and host, indexed by time. It may arrive in any order.

import type {
  AgentSummary,
  HistoryChange,
  HistoryMessage,
  HostState,
  JobSummary,
  RoleHolding,
} from "../api/generated";
import { sentAt } from "./messages";
import { countUntil } from "./sorted";

interface Entry<T> {
  time: number;
  value: T;
}

const timeOf = (entry: { time: number }) => entry.time;

/** The values that one thing has had. */
export class Track<T> {
  readonly entries: Entry<T>[] = [];

  add(entry: Entry<T>): void {
    this.entries.splice(countUntil(this.entries, entry.time, timeOf), 0, entry);
  }

  /** Undefined before the first change on record. */
  at(time: number): T | undefined {
    return this.entries[countUntil(this.entries, time, timeOf) - 1]?.value;
  }

  get firstKnown(): NonNullable<T> | undefined {
    return this.entries.find((entry) => entry.value !== null)?.value ?? undefined;
  }
}

export class Past {
  readonly agents = new Map<string, Track<AgentSummary | null>>();
  readonly jobs = new Map<string, Track<JobSummary>>();
  readonly roles = new Map<string, Track<RoleHolding | null>>();
  readonly hosts = new Map<string, Track<HostState>>();

  record(change: HistoryChange): void {
    if (change.type === "agent") trackOf(this.agents, change.id).add(change);
    else if (change.type === "job") trackOf(this.jobs, change.id).add(change);
    else if (change.type === "role") trackOf(this.roles, change.id).add(change);
    else trackOf(this.hosts, change.id).add(change);
  }
}

function trackOf<T>(tracks: Map<string, Track<T>>, id: string): Track<T> {
  const track = tracks.get(id) ?? new Track<T>();
  tracks.set(id, track);
  return track;
}

/** Messages in the order in which they were sent. */
export class Archive {
  private readonly byId = new Map<string, HistoryMessage>();
  private ordered: HistoryMessage[] = [];
  private isStale = false;

  /** Replaces the message with its id. */
  put(message: HistoryMessage): void {
    const old = this.byId.get(message.id);
    this.byId.set(message.id, message);
    if (this.isStale) return;
    // News is a new last message or a step of a recent one. Anything else is sorted when next needed.
    const last = this.ordered.at(-1);
    if (old && sentAt(old) === sentAt(message)) this.ordered[this.ordered.lastIndexOf(old)] = message;
    else if (!old && (!last || sentAt(last) <= sentAt(message))) this.ordered.push(message);
    else this.isStale = true;
  }

  get all(): readonly HistoryMessage[] {
    if (this.isStale) this.ordered = [...this.byId.values()].sort((a, b) => sentAt(a) - sentAt(b));
    this.isStale = false;
    return this.ordered;
  }
}
