// Approving or declining a routine. Either counts only for the version on show.

import { CloudOff } from "lucide-preact";
import type { RoutineView } from "../api/generated";
import { run } from "../api/operations";
import { Choices, type Option } from "../needs/Choices";
import { isReachable } from "../needs/needs";
import { Note } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { named, readRoutines } from "./routines";

export function ApprovalChoices({ routine }: { routine: RoutineView }) {
  const { host, digest, state } = routine;
  if (!isReachable(host)) return <Note icon={CloudOff}>You can decide once {host} is within reach.</Note>;

  const answer = (operation: "routine_approve" | "routine_decline", done: string) => async () => {
    await run(operation, { ...named(routine), digest }).finally(readRoutines);
    announce(`${done} ${routine.name}.`);
  };
  const options: Option[] = [
    {
      label: state === "paused" ? "Approve again" : "Approve",
      isMain: state === "proposed",
      act: answer("routine_approve", "Approved"),
    },
  ];
  if (state === "proposed") options.push({ label: "Decline", act: answer("routine_decline", "Declined") });
  return <Choices options={options} subject={digest} />;
}
