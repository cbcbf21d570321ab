// What the daemon's office server says. host_agent/features/office/ writes these shapes.
// Times are milliseconds since the epoch, and hosts go by name.

export type AgentStatus = "starting" | "idle" | "working" | "blocked" | "paused" | "done" | "exited";
export type MessageKind = "request" | "reply" | "notice" | "created";
export type MessageStatus =
  "pending" | "queued" | "collected" | "delivered" | "replied" | "not_delivered" | "unconfirmed";
/** `unknown`: the serving host can't reach the relay, so it can't tell. */
export type HostState = "online" | "offline" | "revoked" | "unknown";
export type JobStatus = "starting" | "running" | "paused" | "done" | "failed" | "abandoned";

/** What the timeline knows of an agent. */
export interface Figure {
  id: string;
  name: string | null;
  kind: string;
  interface: "terminal" | "chat" | "external";
  host: string;
  task: string;
  parent: string | null;
  /** On a host that is not online, the last that was heard. */
  status: AgentStatus;
  /** While blocked: approval, question, trust, login, update… */
  dialog: string | null;
  archived: boolean;
  /** It exited by itself, with a failure. */
  crashed: boolean;
  branch: string | null;
  created_at: number;
}

/** Of a turn. */
export interface Failure {
  /** For dismissing it. */
  id: string;
  /** limit, login, passing or other. */
  cause: string;
  text: string;
  resets_at: number | null;
}

/** Mail has long waited for something other than a running turn. */
export interface Stall {
  code: string;
  /** The cause and the way out. */
  detail: string;
  since: number;
}

export interface Question {
  text: string;
  options: { label: string; description: string }[];
  multiple: boolean;
}

/** An agent as it is now. */
export interface Agent extends Figure {
  cwd: string;
  model: string | null;
  mode: string | null;
  scope: "task" | "workspace" | "all";
  hidden: boolean;
  inbox: boolean;
  roles: string[];
  /** Why messages to it wait at the gate: working, draft, dialog… */
  hold: string | null;
  stall: Stall | null;
  /** What had detached itself when it last ended, and still runs. */
  left_running: { pid: number; name: string }[];
  /** Of its last turn. */
  failure: Failure | null;
  /** Whose it is, if it is another person's in a shared Task. */
  other_user: string | null;
  /** What stands in the way of reading or messaging it, in words. */
  why_not: { read?: string; message?: string };
}

export interface Host {
  id: string;
  name: string;
  state: HostState;
  this_host: boolean;
  /** Whose it is, if it is that of another person who shares a Task. */
  other_user: string | null;
  /** Null while it is online, or if it was never seen. */
  last_seen: number | null;
  invited_by: string | null;
}

export type TaskRole = "owner" | "editor" | "viewer";

/** Another person's part in a Task. */
export interface Share {
  id: string;
  task: string;
  /** Null while its token is unused. */
  user: string | null;
  /** Theirs. */
  role: TaskRole;
  /** `waiting`: they have joined, and none of their hosts has been heard yet. */
  state: "offered" | "waiting" | "active" | "ended";
  /** It was ended on this host, and goes on elsewhere until the relay knows. */
  pending: boolean;
  /** RFC 3339. */
  expires_at: string | null;
}

export interface Task {
  name: string;
  workspace: string;
  /** This account's. */
  role: TaskRole;
  shares: Share[];
}

export interface Job {
  id: string;
  title: string;
  status: JobStatus;
  /** An agent's id, or `person`. */
  parent: string;
  child: string;
  task: string;
  /** The message that tells its parent the result. The timeline doesn't have it. */
  notice?: string | null;
  /** Why it stands still, in words. The timeline doesn't have it. */
  setback?: string | null;
}

export interface Role {
  role: string;
  agent: string;
}

/** A person has the id and kind `person`; a host's own notices come from the id and kind `longwire`. */
export interface Party {
  id: string;
  name: string | null;
  kind: string;
  host: string;
}

export interface Step {
  time: number;
  status: MessageStatus;
  reason: string | null;
  /** By the loop guard. */
  held: boolean;
  /** The words with which the agent's own settings refused it. */
  detail?: string | null;
}

export interface Message {
  id: string;
  kind: MessageKind;
  from: Party;
  to: Party;
  /** The receiver's Task, or the sender's if a person receives it. */
  task: string;
  size: number;
  /** The start of its body; `message_text` gives all of it. */
  preview: string;
  is_cut: boolean;
  reply_to: string | null;
  /** It is a job's brief. */
  job: boolean;
  /** The receiver's host looked offline when the relay took it. */
  receiver_offline: boolean;
  /** The artifacts that its body names as attached. */
  attachments?: { task: string; name: string }[];
  /** Oldest first, and never empty. The first is when it was sent, and the last holds now. */
  steps: Step[];
}

/** From `time` on, the thing of this type and id was `value`. Null: it was gone. */
export type Change =
  | { time: number; type: "agent"; id: string; value: Figure | null }
  | { time: number; type: "job"; id: string; value: Job | null }
  | { time: number; type: "role"; id: string; value: Role | null }
  | { time: number; type: "host"; id: string; value: HostState };

export interface News {
  code: string;
  text: string;
  time: number;
}

/** By id, or for Tasks by name. Null removes one. */
export type Patch<T> = Record<string, T | null>;

/** The first frame of every connection. Whatever the page held before it is out of date. */
export interface Hello {
  type: "hello";
  read_only: boolean;
  /** The `office.layout` setting. */
  layout: "building" | "campus";
  /** The `office.inline_images` setting. */
  inline_images: boolean;
  /** The kinds that can be started here. */
  kinds: string[];
}

/** The present. The first has everything; later ones have what changed. */
export interface StateFrame {
  type: "state";
  agents?: Patch<Agent>;
  hosts?: Patch<Host>;
  tasks?: Patch<Task>;
  jobs?: Patch<Job>;
  /** Messages that a person has dismissed from "Needs you", on any host. */
  dismissed?: Patch<true>;
  /** Counts the changes to each of the hosts' shared tables, so that a panel knows when to ask again. */
  revisions?: Patch<number>;
  relay?: "connected" | "disconnected" | "revoked" | "none";
  news?: News[];
  /** Changes that only this host knows of so far, each in words. */
  pending?: string[];
}

/** The past, of every Task and host, in any order: a host that was away brings old changes late. */
export interface HistoryFrame {
  type: "history";
  /** Each replaces the message with its id. */
  messages: Message[];
  changes: Change[];
  /** False while more of what is stored follows. */
  complete: boolean;
}

export type Frame = Hello | StateFrame | HistoryFrame;
