// Registering and removing a device, and giving a line to it.

import { ShieldAlert } from "lucide-preact";
import type { NodeName } from "../api/generated";
import { run } from "../api/operations";
import { HostField } from "../hosts/fields";
import { agents, task } from "../state";
import { type Fields, FormDialog } from "../ui/Modal";
import { Field, NAME_RULE, Note, VERBATIM } from "../ui/parts";
import { nameOf } from "../ui/text";
import { WordsField } from "../ui/WordsField";
import { wordsOf } from "../ui/words";

const BROWSER = "npx @playwright/mcp@0.0.86 --isolated";

export const candidates = (without: readonly string[] = []) =>
  [...agents.value.values()].filter(
    (agent) =>
      agent.task === task.value && !agent.archived && !agent.other_user && !without.includes(agent.id),
  );

export function RegisterDevice() {
  const register = (field: Fields) =>
    run("device_add", {
      task: task.value,
      name: field("name"),
      host: field("host"),
      command: wordsOf(field("command")),
    });
  return (
    <FormDialog title="Register a device" action="Register" onSubmit={register}>
      <Field label="Name" hint={NAME_RULE}>
        {(control) => <input {...control} name="name" required placeholder="web" {...VERBATIM} />}
      </Field>
      <HostField />
      <WordsField
        label="Command"
        name="command"
        hint="That of its MCP server, quoted as in a shell. This one is for a browser."
        required
        defaultValue={BROWSER}
      />
    </FormDialog>
  );
}

export function RemoveDevice({ device }: { device: NodeName }) {
  return (
    <FormDialog
      title={`Remove ${device.name}?`}
      action="Remove"
      isDestructive
      onSubmit={() => run("device_remove", { task: task.value, name: device.id })}
    >
      <p>Its server ends, and its lines and the files in its folder go.</p>
    </FormDialog>
  );
}

export function GiveLine({ device, to, without }: { device: NodeName; to?: string; without?: string[] }) {
  return (
    <FormDialog
      title={`Give a line to ${device.name}`}
      action="Give the line"
      onSubmit={(field) =>
        run("board_connect", { task: task.value, source: device.id, target: field("agent") })
      }
    >
      <Field label="Agent">
        {(control) => (
          <select {...control} name="agent" required>
            {candidates(without)
              .filter(({ id }) => id === (to ?? id))
              .map((agent) => (
                <option key={agent.id} value={agent.id}>{`${nameOf(agent)} on ${agent.host}`}</option>
              ))}
          </select>
        )}
      </Field>
      <Note tone="amber" icon={ShieldAlert}>
        It can then use every tool of {device.name}, outside its sandbox. A browser's tools can run code on
        the browser's host.
      </Note>
    </FormDialog>
  );
}
