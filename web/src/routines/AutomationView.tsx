// What runs without being asked each time: the Task's launches, routines and pull request watches.

import { CalendarClock } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { checkPlaces } from "../needs/steady";
import { OnlyYours } from "../sharing/OnlyYours";
import { task } from "../state";
import { Watches } from "../watches/Watches";
import { RoutineCard } from "./RoutineCard";
import { RoutineDialog } from "./RoutineDialog";
import { routines } from "./routines";
import { Section } from "./Section";

const EMPTY = {
  icon: CalendarClock,
  title: "Nothing is saved or scheduled",
  text: "Keep a command to run on any host, or send an agent a prompt every morning. Agents can propose these too, and none runs until a person approves it.",
};

export function AutomationView() {
  const { list, error } = routines.value;
  useLayoutEffect(checkPlaces);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
    <div class="automation" tabIndex={0}>
      <OnlyYours what="Routines and watches" />
      <Section
        title="Launches and routines"
        cards={list
          ?.filter((routine) => routine.task === task.value)
          .map((routine) => <RoutineCard key={routine.id} routine={routine} />)}
        error={error}
        add={{ label: "New routine", dialog: <RoutineDialog /> }}
        empty={EMPTY}
      />
      <Watches />
    </div>
  );
}
