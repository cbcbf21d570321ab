// Joining another person's Task: first the token, then what it offers.

import { run } from "../api/operations";
import { chooseTask, tasks } from "../state";
import { FormDialog, showDialog } from "../ui/Modal";
import { Field, NAME_RULE, VERBATIM } from "../ui/parts";
import { toast } from "../ui/Toasts";
import type { Offer } from "./shares";

export function JoinDialog() {
  return (
    <FormDialog
      title="Join a shared Task"
      action="Continue"
      onSubmit={async (field) => {
        // They may have sent the whole command.
        const token = field("token").split(/\s+/).at(-1) as string;
        const { result } = await run("task_join", { token, preview: true });
        showDialog(<Accept token={token} offer={result as Offer} />);
      }}
    >
      <Field label="Token" hint="From the person who shares it. You see what it offers before you join.">
        {(control) => <textarea {...control} name="token" rows={3} required {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}

function Accept({ token, offer: { task, user, role } }: { token: string; offer: Offer }) {
  return (
    <FormDialog
      title={`Join ${user}'s Task ${task}?`}
      action="Join"
      onSubmit={async (field) => {
        await run("task_join", { token, name: field("name"), user: field("user") || undefined, yes: true });
        chooseTask(field("name"));
        toast(`Joined ${field("name")}.`);
      }}
    >
      <p>
        {role === "viewer"
          ? "As a viewer, you see its agents, notes and artifacts, and change nothing."
          : `As an editor, you can add agents, notes and artifacts. ${user} sees those, and reads your chat agents in it.`}{" "}
        They see nothing of your other Tasks.
      </p>
      <Field label="Its name here" hint={NAME_RULE}>
        {(control) => (
          <input
            {...control}
            name="name"
            required
            defaultValue={tasks.peek().has(task) ? `${user}-${task}` : task}
            {...VERBATIM}
          />
        )}
      </Field>
      <Field label="Your name, as they see it">
        {(control) => <input {...control} name="user" placeholder="your login name" {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}
