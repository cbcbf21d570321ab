// How a routine's last runs went.

import { Check, CircleHelp, Clock, LoaderCircle, type LucideIcon, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { RoutineView, RunView } from "../api/generated";
import { agents, messages, openAgent } from "../state";
import { Icon, Said, Time } from "../ui/parts";
import type { Tone } from "../ui/status";
import { count } from "../ui/text";
import { stepAt } from "../world";

type Outcome = [word: string, LucideIcon, Tone];

function outcomeOf({ id, state, exit_code }: RunView): Outcome {
  switch (state) {
    case "starting":
    case "running":
      return ["Running", LoaderCircle, "blue"];
    case "exited":
      if (exit_code === null) return ["Ended", CircleHelp, "grey"];
      return exit_code === 0 ? ["Succeeded", Check, "green"] : [`Exited with ${exit_code}`, X, "red"];
    case "started":
      return ["Started", CircleHelp, "grey"];
    case "failed":
      return ["Didn't start", X, "red"];
    case "interrupted":
      return ["Interrupted", X, "amber"];
    case "sent":
      return deliveryOf(id);
  }
}

function deliveryOf(id: string): Outcome {
  const message = messages.value.get(id);
  switch (message && stepAt(message, null).status) {
    case undefined:
      return ["Sent", CircleHelp, "grey"];
    case "delivered":
    case "replied":
      return ["Delivered", Check, "green"];
    case "not_delivered":
      return ["Not delivered", X, "red"];
    case "unconfirmed":
      return ["Unconfirmed", CircleHelp, "amber"];
    default:
      return ["Waits for its agent", Clock, "blue"];
  }
}

export function Runs({ routine: { name, runs, skipped } }: { routine: RoutineView }) {
  const [showsAll, setShowsAll] = useState(false);
  if (runs.length === 0) return <p class="runs faint">It hasn't run yet.</p>;
  return (
    <div class="runs">
      <ol aria-label={`Runs of ${name}`}>
        {[...runs]
          .reverse()
          .slice(0, showsAll ? undefined : 1)
          .map((each) => (
            <Row key={each.id} run={each} />
          ))}
      </ol>
      {runs.length > 1 && (
        <button type="button" class="link" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {count(runs.length - 1, "earlier run")}
        </button>
      )}
      {skipped > 0 && <p class="faint">Skipped {count(skipped, "time")} while the last run went on.</p>}
    </div>
  );
}

function Row({ run }: { run: RunView }) {
  const [word, icon, tone] = outcomeOf(run);
  return (
    <li>
      <span class="chip" data-tone={tone}>
        <Icon of={icon} size={12} />
        {word}
      </span>
      <Time at={Date.parse(run.time)} />
      {agents.value.has(run.id) && (
        <button type="button" class="link" onClick={() => openAgent(run.id)}>
          Show its terminal
        </button>
      )}
      {run.trouble && (
        <p class="faint prose">
          <Said text={run.trouble} />
        </p>
      )}
    </li>
  );
}
