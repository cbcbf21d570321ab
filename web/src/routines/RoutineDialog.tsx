// Making or editing a routine. Saving only proposes it, so that the person sees how it was understood.

import { useId, useState } from "preact/hooks";
import { join } from "shlex";
import type { RoutineView } from "../api/generated";
import { run } from "../api/operations";
import { HostField, ReceiverField } from "../hosts/fields";
import { task } from "../state";
import { type Fields, FormDialog } from "../ui/Modal";
import { Field, NAME_RULE, VERBATIM } from "../ui/parts";
import { toast } from "../ui/Toasts";
import { WordsField } from "../ui/WordsField";
import { FOR_A_SHELL, wordsOf } from "../ui/words";
import { readRoutines, routines } from "./routines";

const TYPES = { command: "Run a command", prompt: "Send a prompt" } as const;
const COMMON_SCHEDULES = {
  "0 * * * *": "Every hour",
  "0 3 * * *": "Every night at 03:00",
  "0 9 * * mon-fri": "Weekdays at 09:00",
  "0 9 * * mon": "Mondays at 09:00",
};

async function save(field: Fields, type: RoutineView["type"], old?: RoutineView): Promise<void> {
  const name = old?.name ?? field("name");
  const place = old?.task ?? task.value;
  if (!old && routines.value.list?.some((each) => each.task === place && each.name === name))
    throw new Error(`This Task has a routine ${name} already. Edit that, or choose another name.`);
  const action =
    type === "command"
      ? { command: wordsOf(field("command")), host: field("host"), cwd: field("cwd") || undefined }
      : { prompt: field("prompt"), to: field("agent") };
  const schedule = field("cron") ? { cron: field("cron"), zone: field("zone") || undefined } : {};
  const { result } = await run("routine_propose", { name, task: place, ...action, ...schedule });
  await readRoutines();
  if (result.state === "proposed") toast(`Saved ${name}. It runs once you approve it.`);
}

export function RoutineDialog({ old }: { old?: RoutineView }) {
  const [type, setType] = useState(old?.type ?? "command");
  return (
    <FormDialog
      title={old ? `Edit ${old.name}` : `New routine in ${task.value}`}
      action="Save"
      onSubmit={(field) => save(field, type, old)}
    >
      {old ? (
        <p>After any change it waits for approval again.</p>
      ) : (
        <>
          <Field label="Name" hint={NAME_RULE}>
            {(control) => <input {...control} name="name" required placeholder="nightly" {...VERBATIM} />}
          </Field>
          <fieldset class="segments routine-types" aria-label="What it does">
            {(["command", "prompt"] as const).map((each) => (
              <button key={each} type="button" aria-pressed={type === each} onClick={() => setType(each)}>
                {TYPES[each]}
              </button>
            ))}
          </fieldset>
        </>
      )}
      {type === "command" ? <CommandFields old={old} /> : <PromptFields old={old} />}
      <ScheduleFields old={old} />
    </FormDialog>
  );
}

function CommandFields({ old }: { old?: RoutineView }) {
  const was = old?.type === "command" ? old : undefined;
  return (
    <>
      <WordsField
        label="Command"
        name="command"
        hint={`Quoted as in a shell. For several lines, pipes and variables, use ${FOR_A_SHELL}.`}
        required
        placeholder="make test"
        defaultValue={was && join(was.command)}
      />
      <div class="field-row">
        <HostField only={was?.host} />
        <Field label="Folder">
          {(control) => (
            <input {...control} name="cwd" required defaultValue={was?.cwd ?? "~"} {...VERBATIM} />
          )}
        </Field>
      </div>
    </>
  );
}

function PromptFields({ old }: { old?: RoutineView }) {
  const was = old?.type === "prompt" ? old : undefined;
  return (
    <>
      <Field label="Prompt">
        {(control) => <textarea {...control} name="prompt" rows={4} required defaultValue={was?.prompt} />}
      </Field>
      <ReceiverField label="Send it to" chosen={was?.agent} />
    </>
  );
}

function ScheduleFields({ old }: { old?: RoutineView }) {
  const id = useId();
  const zone = old?.zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <div class="field-row">
      <Field label="Schedule" hint="Five cron fields. With none, it runs when asked.">
        {(control) => (
          <input
            {...control}
            name="cron"
            list={`${id}-crons`}
            placeholder="0 9 * * mon-fri"
            defaultValue={old?.cron ?? ""}
            {...VERBATIM}
          />
        )}
      </Field>
      <Field label="Time zone">
        {(control) => (
          <input {...control} name="zone" list={`${id}-zones`} defaultValue={zone} {...VERBATIM} />
        )}
      </Field>
      <datalist id={`${id}-crons`}>
        {Object.entries(COMMON_SCHEDULES).map(([cron, words]) => (
          <option key={cron} value={cron} label={words} />
        ))}
      </datalist>
      <datalist id={`${id}-zones`}>
        {Intl.supportedValuesOf("timeZone").map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </div>
  );
}
