// The daemon's operations, run as the person.

import type { AnswerFrame, ErrorFrame, HistoryMessage, Operations } from "./generated";
import { authorization } from "./link";

export type Args<Name extends keyof Operations> = Operations[Name]["args"];
type Result<Name extends keyof Operations> = Operations[Name]["result"];

export interface Answer<T> extends AnswerFrame {
  result: T;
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
  args: Args<Name>,
  body?: string,
): Promise<Answer<Result<Name>>> {
  const response = await fetch(`/api/op/${name}`, {
    method: "POST",
    headers: { ...authorization, "Content-Type": "application/json" },
    body: JSON.stringify({ args, body }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const answer: Answer<Result<Name>> | ErrorFrame | undefined = await response?.json().catch(() => undefined);
  if (answer && "error" in answer) throw new Refusal(answer.error.code, answer.error.message);
  if (answer && response?.ok) return answer;
  if (response && response.status < 500 && !response.ok) {
    throw new Refusal("refused", `The daemon refused that (${response.status} ${response.statusText}).`);
  }
  throw new Error("The daemon didn't answer.");
}

export async function wholeBody({ id, from, to }: HistoryMessage): Promise<string> {
  return (await run("message_text", { id, hosts: [from.host, to.host] })).result.body;
}

export const describe = (error: unknown): string => (error instanceof Error ? error.message : String(error));
