// The daemon's operations, run as the person.

import { authorization } from "./link";
import type { Agent, AgentStatus, Message, MessageStatus, Question } from "./types";

type Target = { target: string };
type Seen = Target & { seen: string };
type Card = Pick<Agent, "id" | "name" | "task">;

export interface Entry {
  role: "user" | "assistant" | "tool";
  text: string;
  time: string | null;
}

export interface Launch {
  name: string;
  kind: string;
  host: string;
  task: string;
  interface: string;
  cwd?: string;
  model?: string;
  mode?: string;
  prompt?: string;
  args: string[];
}

/** Each one's arguments and result, as far as the page uses them. A feature's folder adds its own. */
export interface Operations {
  send: [Target & { ask: boolean; key: string }, { id: string; status: MessageStatus }];
  start: [Launch, Card];
  rename: [Target & ({ name: string } | { clear: true }), Card];
  stop: [Target & { all?: boolean }, Card];
  resume: [Target, Card];
  fork: [Target & { name?: string }, Card];
  archive: [Target, Card];
  configure: [Target & { scope: string; hidden: boolean; visible: boolean }, Card];
  approve: [Seen, Card];
  deny: [Seen, Card];
  answer: [Seen & { text: string }, Card];
  release: [Target, unknown];
  cancel: [{ id: string }, unknown];
  dismiss: [{ id: string }, unknown];
  invite: [Record<string, never>, { token: string; expires_at: string }];
  revoke: [{ host: string; invited: boolean; yes: true }, { recorded: boolean }];
  task_create: [{ name: string; workspace?: string }, unknown];
  explain: [
    Target,
    {
      status: AgentStatus;
      dialog: string | null;
      seen: string | null;
      request?: string | null;
      way?: "channel" | "typing";
      questions?: Question[];
    },
  ];
  read: [Target & { lines: number; peek?: boolean }, { text: string }];
  transcript: [
    Target & { last: number },
    { entries: Entry[]; source: "live" | "synced"; truncated?: boolean },
  ];
  message_text: [{ id: string; hosts: string[] }, { body: string }];
}

export interface Answer<Result> {
  result: Result;
  exit: number;
  hint: string | null;
}

/** The daemon said no. Any other failure leaves open whether the operation ran. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const PATIENCE_MS = 90_000;

export async function run<Name extends keyof Operations>(
  name: Name,
  args: Operations[Name][0],
  body?: string,
): Promise<Answer<Operations[Name][1]>> {
  const response = await fetch(`/api/op/${name}`, {
    method: "POST",
    headers: { ...authorization, "Content-Type": "application/json" },
    body: JSON.stringify({ args, body }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (answer?.error) throw new Refusal(answer.error.code, answer.error.message);
  if (response && response.status < 500 && !response.ok) {
    throw new Refusal("refused", `The daemon refused that (${response.status} ${response.statusText}).`);
  }
  throw new Error("The daemon didn't answer.");
}

export async function wholeBody({ id, from, to }: Message): Promise<string> {
  return (await run("message_text", { id, hosts: [from.host, to.host] })).result.body;
}

export const describe = (error: unknown): string => (error instanceof Error ? error.message : String(error));
