// Why an agent's mail waits, or why its last turn failed, each with the way out.

import type { LiveFailure, Stall } from "../api/generated";
import { visible, when } from "../ui/text";

const WAYS_ON: Record<string, string> = {
  limit: "Its messages go in once the limit is over.",
  login: "Open the agent and log in. Then a message makes it go on.",
  passing: "This fault may pass. A message makes it try again.",
};

export function Stalled({ stall }: { stall: Stall | null }) {
  return (
    stall && (
      <p class="need-text prose">
        Its messages have waited since {when(stall.since)}. {visible(stall.detail)}
      </p>
    )
  );
}

export function FailedTurn({ failure: { cause, text, resets_at } }: { failure: LiveFailure }) {
  return (
    <>
      <p class="quoted prose">{visible(text)}</p>
      <p class="need-text">
        {resets_at && `It resets at ${when(resets_at)}. `}
        {WAYS_ON[cause] ?? "Open the agent to see more. A message makes it go on."}
      </p>
    </>
  );
}
