// Adding, renaming and deleting items.

import type { NodeName } from "../api/generated";
import { run } from "../api/operations";
import { HostField } from "../hosts/fields";
import { task } from "../state";
import { type Fields, FormDialog } from "../ui/Modal";
import { Field, NAME_RULE, VERBATIM } from "../ui/parts";
import { add } from "./changes";

function Name(props: { placeholder?: string; defaultValue?: string }) {
  return (
    <Field label="Name" hint={NAME_RULE}>
      {(control) => <input {...control} name="name" required {...props} {...VERBATIM} />}
    </Field>
  );
}

export function NewGroup() {
  const create = (field: Fields) => run("board_group", { task: task.value, name: field("name") });
  return (
    <FormDialog title="New group" action="Add" onSubmit={(field) => add("group", () => create(field))}>
      <p>Drag items into it. A line from a group stands for one from each of its members.</p>
      <Name placeholder="specs" />
    </FormDialog>
  );
}

export function NewTerminal() {
  const start = (field: Fields) =>
    run("start", {
      name: field("name"),
      kind: "shell",
      host: field("host"),
      task: task.value,
      interface: "terminal",
      cwd: field("cwd") || undefined,
      args: [],
    });
  return (
    <FormDialog title="New terminal" action="Add" onSubmit={(field) => add("terminal", () => start(field))}>
      <p>It runs your shell, and never takes a message. An agent with a line from it reads its last lines.</p>
      <Name placeholder="logs" />
      <HostField />
      <Field label="Folder" hint="On that host. By default its home folder.">
        {(control) => <input {...control} name="cwd" {...VERBATIM} />}
      </Field>
    </FormDialog>
  );
}

export function Rename({ item }: { item: NodeName }) {
  return (
    <FormDialog
      title={`Rename ${item.name}`}
      action="Rename"
      onSubmit={(field) => run("board_rename", { task: task.value, name: item.id, new_name: field("name") })}
    >
      <Name defaultValue={item.name} />
    </FormDialog>
  );
}

export function Delete({ item }: { item: NodeName }) {
  return (
    <FormDialog
      title={`Delete ${item.name}?`}
      action="Delete"
      isDestructive
      onSubmit={() => run("board_delete", { task: task.value, name: item.id })}
    >
      <p>
        {item.type === "group"
          ? "Its lines go with it, and its members stay."
          : "Its text and its lines go, on every host."}
      </p>
    </FormDialog>
  );
}
