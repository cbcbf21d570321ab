// Choosing the Task on show, and making a new one.

import { ChevronsUpDown, LogIn, Plus, UsersRound } from "lucide-preact";
import { run } from "../api/operations";
import { JoinDialog } from "../sharing/JoinDialog";
import { sharingOf } from "../sharing/shares";
import { agents, chooseTask, readOnly, task, taskNames } from "../state";
import { type Choice, Menu } from "../ui/Menu";
import { FormDialog, showDialog } from "../ui/Modal";
import { Field, Icon, NAME_RULE, VERBATIM } from "../ui/parts";
import { count } from "../ui/text";

function choices(): Choice[] {
  const present = [...agents.value.values()].filter((agent) => !agent.archived);
  const existing = taskNames.value.map((name) => ({
    label: name,
    checked: name === task.value,
    icon: sharingOf(name) ? UsersRound : undefined,
    detail: sharingOf(name) ?? count(present.filter((agent) => agent.task === name).length, "agent"),
    choose: () => chooseTask(name),
  }));
  const create = { label: "New Task…", icon: Plus, apart: true, choose: () => showDialog(<NewTask />) };
  const join = { label: "Join a shared Task…", icon: LogIn, choose: () => showDialog(<JoinDialog />) };
  return readOnly.value ? existing : [...existing, create, join];
}

export function TaskSwitcher() {
  return (
    <Menu label={`Task ${task.value}`} class="button task-switcher" choices={choices}>
      <span class="faint">Task</span> <span class="clip">{task.value}</span>
      <Icon of={ChevronsUpDown} size={13} />
    </Menu>
  );
}

function NewTask() {
  return (
    <FormDialog
      title="New Task"
      action="Create"
      onSubmit={async (field) => {
        await run("task_create", { name: field("name"), workspace: field("workspace") || undefined });
        chooseTask(field("name"));
      }}
    >
      <Field label="Name" hint={NAME_RULE}>
        {(control) => <input {...control} name="name" required placeholder="parser" {...VERBATIM} />}
      </Field>
      <Field label="Workspace" hint="Optional. Agents can reach the other Tasks of their workspace.">
        {(control) => <input {...control} name="workspace" {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}
