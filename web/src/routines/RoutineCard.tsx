// One launch or routine, with what can be done about it.

import {
  Ban,
  CalendarClock,
  Check,
  Ellipsis,
  type LucideIcon,
  Pause,
  Pencil,
  Play,
  Rocket,
  ShieldQuestion,
  Trash2,
} from "lucide-preact";
import type { RoutineView } from "../api/generated";
import { describe, run } from "../api/operations";
import { isReachable } from "../needs/needs";
import { mayWrite } from "../sharing/rights";
import { useAction } from "../ui/hooks";
import { type Choice, Menu } from "../ui/Menu";
import { FormDialog, showDialog } from "../ui/Modal";
import { Icon, Problem } from "../ui/parts";
import type { Tone } from "../ui/status";
import { announce, toast } from "../ui/Toasts";
import { ApprovalChoices } from "./ApprovalChoices";
import { RoutineDetails } from "./RoutineDetails";
import { RoutineDialog } from "./RoutineDialog";
import { Runs } from "./Runs";
import { named, readRoutines } from "./routines";

const STATES: Record<RoutineView["state"], [string, LucideIcon, Tone]> = {
  proposed: ["Waits for approval", ShieldQuestion, "amber"],
  approved: ["Approved", Check, "green"],
  paused: ["Paused", Pause, "violet"],
  declined: ["Declined", Ban, "grey"],
};

export function RoutineCard({ routine }: { routine: RoutineView }) {
  const { name, state, host, cron } = routine;
  const [word, icon, tone] = STATES[state];
  const { busy, problem, perform } = useAction();
  const isThere = isReachable(host);

  const act = (operation: "routine_run" | "routine_pause", done: string) =>
    run(operation, named(routine))
      .finally(readRoutines)
      .then(() => announce(`${done} ${name}.`));
  const pause = () => act("routine_pause", "Paused").catch((error) => toast(describe(error), "problem"));
  const choices = (): Choice[] => [
    { label: "Edit…", icon: Pencil, choose: () => showDialog(<RoutineDialog old={routine} />) },
    ...(state === "approved" ? [{ label: "Pause", icon: Pause, choose: pause }] : []),
    { label: "Remove…", icon: Trash2, apart: true, choose: () => showDialog(<Remove routine={routine} />) },
  ];

  return (
    <li class="automaton" aria-label={name} data-state={state} tabIndex={-1}>
      <div class="automaton-head">
        <span class="tile" data-tone={state === "approved" ? "accent" : tone}>
          <Icon of={cron ? CalendarClock : Rocket} size={16} />
        </span>
        <div>
          <h3 class="clip">{name}</h3>
          <span class="chip" data-tone={isThere ? tone : "grey"}>
            <Icon of={icon} size={12} />
            {word}
          </span>
          <p class="faint">
            {cron ? "Scheduled" : "Saved"} {routine.type}
            {!isThere && ` · as last heard: ${host} is out of reach`}
          </p>
        </div>
        {mayWrite.value && isThere && (
          <>
            {state === "approved" && (
              <button
                type="button"
                class="button"
                aria-disabled={busy}
                onClick={() => perform(() => act("routine_run", "Started"))}
              >
                <Icon of={Play} size={13} />
                Run now
              </button>
            )}
            <Menu label={`Actions for the routine ${name}`} choices={choices}>
              <Icon of={Ellipsis} size={16} />
            </Menu>
          </>
        )}
      </div>
      <RoutineDetails routine={routine} />
      <Problem text={problem} />
      {state !== "approved" && mayWrite.value && <ApprovalChoices routine={routine} />}
      {(state === "approved" || routine.runs.length > 0) && <Runs routine={routine} />}
    </li>
  );
}

function Remove({ routine }: { routine: RoutineView }) {
  return (
    <FormDialog
      title={`Remove ${routine.name}?`}
      action="Remove"
      isDestructive
      onSubmit={() => run("routine_delete", named(routine)).finally(readRoutines)}
    >
      <p>It won't run again. A run that has begun goes on, and the terminals of its runs stay.</p>
    </FormDialog>
  );
}
