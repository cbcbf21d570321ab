// The daemon's operations and frames. Written by `python -m generators`. Don't edit it here.

export type RoutineState = "proposed" | "approved" | "paused" | "declined";

export type RoutineView = CommandRoutine | PromptRoutine;

export type RunState = "starting" | "started" | "running" | "exited" | "sent" | "failed" | "interrupted";

export interface CommandRoutine extends RoutineFields {
  type: "command";
  command: string[];
  cwd: string;
  /** `cwd`, with nothing in it that can't be seen */
  shown_cwd: string;
}

/** An agent or a person, as the author or receiver of something. */
export interface PartyView {
  /** `person` for a person */
  id: string;
  name: string | null;
  /** the agent's kind, or `person` */
  kind: string;
  host: string;
  /** a person typed it, and no script ran it */
  by_hand?: boolean;
}

export interface PromptRoutine extends RoutineFields {
  type: "prompt";
  prompt: string;
  /** the id of the agent that gets it */
  agent: string;
}

export interface RoutineFields {
  id: string;
  name: string;
  task: string;
  /** where it runs */
  host: string;
  state: RoutineState;
  /** of all that a person approves */
  digest: string;
  /** all of that, in words */
  text: string;
  /** its command or prompt, with nothing in it that can't be seen */
  shown: string;
  cron: string | null;
  zone: string | null;
  /** its schedule, in words */
  when: string | null;
  /** its next times, as they would be if it were approved */
  upcoming: string[];
  due_at: string | null;
  proposed_by: PartyView;
  proposed_at: string;
  /** the latest, oldest first */
  runs: RunView[];
  /** how often it was due while its latest run went on */
  skipped: number;
  deleted?: boolean;
}

export interface RunView {
  id: string;
  time: string;
  state: RunState;
  /** the target that `read` shows a command's output by */
  terminal: string | null;
  exit_code: number | null;
  /** the id of a prompt's message */
  message: string | null;
  /** why it didn't start */
  trouble: string | null;
}

export interface Operations {
  start: {
    args: { name: string; kind: string; timeout?: number; prompt?: string | null; size?: unknown; host?: string | null; cwd?: string | null; task?: string | null; interface?: "terminal" | "chat"; env?: string[]; no_inbox?: boolean; args?: string[]; model?: string | null; effort?: string | null; mode?: "read-only" | "ask" | "edit" | "full" };
    result: unknown;
  };
  run: {
    args: { kind: string; name?: string | null; prompt?: string | null; size?: unknown; host?: string | null; cwd?: string | null; task?: string | null; interface?: "terminal" | "chat"; env?: string[]; no_inbox?: boolean; args?: string[]; model?: string | null; effort?: string | null; mode?: "read-only" | "ask" | "edit" | "full" };
    result: unknown;
  };
  list: {
    args: { all?: boolean; tree?: boolean };
    result: unknown;
  };
  whoami: {
    args: Record<string, never>;
    result: unknown;
  };
  attach: {
    args: { target: string; read_only?: boolean; size?: unknown; peek?: boolean };
    result: unknown;
  };
  read: {
    args: { target: string; lines?: number | null; peek?: boolean };
    result: unknown;
  };
  transcript: {
    args: { target: string; last?: number | null; peek?: boolean };
    result: unknown;
  };
  explain: {
    args: { target: string };
    result: unknown;
  };
  wait: {
    args: { target: string; until?: "starting" | "idle" | "working" | "blocked" | "paused" | "done" | "exited"; timeout?: number };
    result: unknown;
  };
  keys: {
    args: { target: string; keys: string[] };
    result: unknown;
  };
  approve: {
    args: { target: string; seen?: string | null };
    result: unknown;
  };
  deny: {
    args: { target: string; seen?: string | null };
    result: unknown;
  };
  answer: {
    args: { target: string; text: string; seen?: string | null };
    result: unknown;
  };
  stop: {
    args: { target: string; all?: boolean };
    result: unknown;
  };
  resume: {
    args: { target: string; env?: string[]; timeout?: number };
    result: unknown;
  };
  fork: {
    args: { target: string; name?: string | null; env?: string[]; timeout?: number };
    result: unknown;
  };
  configure: {
    args: { target: string; now?: boolean | null; revive?: boolean | null; scope?: "task" | "workspace" | "all"; hidden?: boolean; visible?: boolean; yes?: boolean; timeout?: number; model?: string | null; effort?: string | null; mode?: "read-only" | "ask" | "edit" | "full" };
    result: unknown;
  };
  rename: {
    args: { target: string; name?: string | null; clear?: boolean };
    result: unknown;
  };
  archive: {
    args: { target: string; all?: boolean };
    result: unknown;
  };
  delete: {
    args: { target: string; all?: boolean; yes?: boolean };
    result: unknown;
  };
  presence: {
    args: { name: string };
    result: unknown;
  };
  send: {
    args: { target: string; ask?: boolean; wait?: boolean; until?: "pending" | "queued" | "collected" | "delivered" | "replied" | "not_delivered" | "unconfirmed" | "starting" | "idle" | "working" | "blocked" | "paused" | "done" | "exited"; timeout?: number; now?: boolean; key?: string | null };
    result: unknown;
  };
  reply: {
    args: { id: string };
    result: unknown;
  };
  message: {
    args: { id: string; body?: boolean; wait?: boolean; until?: "pending" | "queued" | "collected" | "delivered" | "replied" | "not_delivered" | "unconfirmed" | "starting" | "idle" | "working" | "blocked" | "paused" | "done" | "exited"; timeout?: number };
    result: unknown;
  };
  messages: {
    args: { agent?: string | null; status?: "pending" | "queued" | "collected" | "delivered" | "replied" | "not_delivered" | "unconfirmed"; last?: number | null };
    result: unknown;
  };
  inbox: {
    args: Record<string, never>;
    result: unknown;
  };
  cancel: {
    args: { id: string };
    result: unknown;
  };
  release: {
    args: { target: string };
    result: unknown;
  };
  allow: {
    args: { sender: string; target: string; undo?: boolean };
    result: unknown;
  };
  delegate: {
    args: { kind?: string | null; name?: string | null; worktree?: boolean; branch?: string | null; batch?: string | null; timeout?: number; host?: string | null; cwd?: string | null; task?: string | null; interface?: "terminal" | "chat"; env?: string[]; no_inbox?: boolean; args?: string[]; model?: string | null; effort?: string | null; mode?: "read-only" | "ask" | "edit" | "full" };
    result: unknown;
  };
  guide: {
    args: Record<string, never>;
    result: unknown;
  };
  job_list: {
    args: { open?: boolean };
    result: unknown;
  };
  job_show: {
    args: { job: string };
    result: unknown;
  };
  job_done: {
    args: { job?: string | null; text?: string | null };
    result: unknown;
  };
  job_fail: {
    args: { job?: string | null; text?: string | null };
    result: unknown;
  };
  job_merge: {
    args: { job: string; into?: string | null; include?: string[]; exclude?: string[] };
    result: unknown;
  };
  task_create: {
    args: { name: string; workspace?: string | null };
    result: unknown;
  };
  task_list: {
    args: Record<string, never>;
    result: unknown;
  };
  task_show: {
    args: { name?: string | null };
    result: unknown;
  };
  task_share: {
    args: { name: string; role?: "viewer" | "editor"; expires?: number; user?: string | null };
    result: unknown;
  };
  task_join: {
    args: { token: string; name?: string | null; user?: string | null; workspace?: string | null; preview?: boolean; yes?: boolean };
    result: unknown;
  };
  task_unshare: {
    args: { name: string; who?: string | null };
    result: unknown;
  };
  role_release: {
    args: { role: string; task?: string | null };
    result: unknown;
  };
  role_list: {
    args: Record<string, never>;
    result: unknown;
  };
  recap: {
    args: { since?: number };
    result: unknown;
  };
  context: {
    args: { agent?: string | null };
    result: unknown;
  };
  note_add: {
    args: { name: string; to?: string[]; task?: string | null };
    result: unknown;
  };
  note_edit: {
    args: { name: string; append?: boolean; base?: string | null; task?: string | null };
    result: unknown;
  };
  note_show: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  note_list: {
    args: { task?: string | null };
    result: unknown;
  };
  note_delete: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  board_show: {
    args: { task?: string | null };
    result: unknown;
  };
  board_group: {
    args: { name: string; member?: string[]; task?: string | null };
    result: unknown;
  };
  board_place: {
    args: { name: string; at?: string | null; size?: string | null; group?: string | null; no_group?: boolean; task?: string | null };
    result: unknown;
  };
  board_arrange: {
    args: { put?: string[]; task?: string | null };
    result: unknown;
  };
  board_connect: {
    args: { source: string; target: string; remove?: boolean; task?: string | null };
    result: unknown;
  };
  board_rename: {
    args: { name: string; new_name: string; task?: string | null };
    result: unknown;
  };
  board_delete: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  artifact_publish: {
    args: { path: string; name?: string | null; task?: string | null; origin?: string | null };
    result: unknown;
  };
  artifact_write: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  artifact_list: {
    args: { task?: string | null };
    result: unknown;
  };
  artifact_show: {
    args: { name: string; offset?: number | null; bytes?: number; wait?: boolean; timeout?: number; task?: string | null; image?: boolean };
    result: unknown;
  };
  artifact_get: {
    args: { name: string; to?: string; overwrite?: boolean; wait?: boolean; timeout?: number; task?: string | null; progress?: boolean };
    result: unknown;
  };
  artifact_delete: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  enclose: {
    args: { paths?: string[]; names?: string[] };
    result: unknown;
  };
  artifact_upload: {
    args: { file: string; name?: string | null; task?: string | null; attach?: boolean };
    result: unknown;
  };
  artifact_download: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  review_diff: {
    args: { job: string; task?: string | null };
    result: unknown;
  };
  review_add: {
    args: { place: string; text: string; artifact?: string | null; old?: boolean; seen?: string | null; task?: string | null };
    result: unknown;
  };
  review_list: {
    args: { all?: boolean; task?: string | null };
    result: unknown;
  };
  review_send: {
    args: { target: string; note?: string[]; ask?: boolean; task?: string | null };
    result: unknown;
  };
  review_resolve: {
    args: { notes: string[]; reopen?: boolean; task?: string | null };
    result: unknown;
  };
  review_files: {
    args: { artifact: string; task?: string | null };
    result: unknown;
  };
  routine_propose: {
    args: { name: string; prompt?: string | null; to?: string | null; cron?: string | null; zone?: string | null; host?: string | null; cwd?: string | null; task?: string | null; command?: string[] };
    result: RoutineView;
  };
  routine_list: {
    args: { name?: string | null; all?: boolean; task?: string | null };
    result: RoutineView[];
  };
  routine_approve: {
    args: { name: string; digest?: string | null; task?: string | null };
    result: RoutineView;
  };
  routine_decline: {
    args: { name: string; digest?: string | null; task?: string | null };
    result: RoutineView;
  };
  routine_pause: {
    args: { name: string; task?: string | null };
    result: RoutineView;
  };
  routine_run: {
    args: { name: string; task?: string | null };
    result: RoutineView;
  };
  routine_delete: {
    args: { name: string; task?: string | null };
    result: RoutineView;
  };
  watch_add: {
    args: { pull: string; until?: "checks" | "review" | "any"; target?: string; via?: string | null };
    result: unknown;
  };
  watch_list: {
    args: { task?: string | null };
    result: unknown;
  };
  watch_remove: {
    args: { id: string; task?: string | null };
    result: unknown;
  };
  device_add: {
    args: { name: string; host?: string | null; task?: string | null; command?: string[] };
    result: unknown;
  };
  device_list: {
    args: { task?: string | null };
    result: unknown;
  };
  device_tools: {
    args: { name: string; tool?: string | null; timeout?: number; task?: string | null };
    result: unknown;
  };
  device_call: {
    args: { name: string; tool: string; arguments?: string | null; timeout?: number; task?: string | null };
    result: unknown;
  };
  device_remove: {
    args: { name: string; task?: string | null };
    result: unknown;
  };
  office: {
    args: { task?: string | null; no_open?: boolean; read_only?: boolean; port?: number | null; stop?: boolean };
    result: unknown;
  };
  dismiss: {
    args: { id: string };
    result: unknown;
  };
  message_text: {
    args: { id: string; hosts?: string[] };
    result: unknown;
  };
  enroll: {
    args: { token: string; name?: string | null; ca?: string | null; private_network?: boolean; proxies?: Record<string, string> | null; yes?: boolean };
    result: unknown;
  };
  invite: {
    args: { expires?: number; replace?: string | null; yes?: boolean };
    result: unknown;
  };
  hosts: {
    args: Record<string, never>;
    result: unknown;
  };
  host_rename: {
    args: { name: string };
    result: unknown;
  };
  host_leave: {
    args: { yes?: boolean };
    result: unknown;
  };
  host_takeover: {
    args: { yes?: boolean };
    result: unknown;
  };
  revoke: {
    args: { host: string; invited?: boolean; yes?: boolean };
    result: unknown;
  };
  repair: {
    args: { keep?: "here" | "relay"; yes?: boolean };
    result: unknown;
  };
  status: {
    args: Record<string, never>;
    result: unknown;
  };
  down: {
    args: { agents?: boolean };
    result: unknown;
  };
  events: {
    args: { follow: boolean };
    result: unknown;
  };
  checkup: {
    args: { proxies?: Record<string, string> | null };
    result: unknown;
  };
  backup: {
    args: { file: string };
    result: unknown;
  };
}
