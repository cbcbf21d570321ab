// Joining another person's Task: first the token, then what it offers.

import { report } from "../agents/actions";
import type { SharePreview } from "../api/generated";
import { run } from "../api/operations";
import { chooseTask, tasks } from "../state";
import { FormDialog, showDialog } from "../ui/Modal";
import { Field, Note, VERBATIM } from "../ui/parts";

export function JoinDialog() {
  return (
    <FormDialog
      title="Join a shared Task"
      action="Continue"
      onSubmit={async (field) => {
        // They may have sent the whole command.
        const token = field("token").split(/\s+/).at(-1) as string;
        const name = field("name") || undefined;
        const offer = (await run("task_join", { token, name, preview: true })).result;
        if (!("user" in offer)) throw new Error("The daemon joined the Task, and gave no preview.");
        showDialog(<Accept token={token} name={name ?? offer.task} offer={offer} />);
      }}
    >
      <Field label="Token" hint="From the person who shares it. You see what it offers before you join.">
        {(control) => <textarea {...control} name="token" rows={3} required {...VERBATIM} />}
      </Field>
      <Field label="Its name here" hint="Optional, unless you have a Task of its name already.">
        {(control) => <input {...control} name="name" {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}

function Accept({
  token,
  name,
  offer: { task, user, role },
}: {
  token: string;
  name: string;
  offer: SharePreview;
}) {
  return (
    <FormDialog
      title={`Join ${user}'s Task ${task}?`}
      action="Join"
      onSubmit={async (field) => {
        const answer = await run("task_join", { token, name, user: field("user") || undefined, yes: true });
        chooseTask(name);
        report(answer, `Joined ${name}.`);
      }}
    >
      <p>
        {role === "viewer"
          ? "As a viewer, you see its agents, notes and artifacts, and change nothing."
          : `As an editor, you can add agents, notes and artifacts. ${user} sees those, and reads your chat agents in it.`}{" "}
        They see your hosts' names, and nothing of your other Tasks.
      </p>
      {role === "editor" && tasks.peek().has(name) && (
        <Note tone="amber">They will also see all that {name} has gained since it was last shared.</Note>
      )}
      <Field label="Your name, as they see it">
        {(control) => <input {...control} name="user" placeholder="your login name" {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}
