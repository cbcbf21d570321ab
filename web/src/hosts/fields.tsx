// Choosing one of the person's hosts, or one of their agents, in a form.

import { useState } from "preact/hooks";
import type { LiveHost } from "../api/generated";
import { agents, hosts, task } from "../state";
import { Field } from "../ui/parts";
import { nameOf } from "../ui/text";

const isUsable = (host: LiveHost) => host.this_host || host.state === "online";

/** The field `host`. `orElse` words a first choice that names none. */
export function HostField(props: { label?: string; only?: string; orElse?: string }) {
  const { label = "Host", only, orElse } = props;
  const places = [...hosts.value.values()]
    .filter((host) => !host.other_user)
    .filter((host) => (host.this_host || host.state !== "revoked") && host.name === (only ?? host.name))
    .sort((a, b) => Number(b.this_host) - Number(a.this_host));
  return (
    <Field label={label}>
      {(control) => (
        <select {...control} name="host">
          {orElse && <option value="">{orElse}</option>}
          {places.map((host) => (
            <option key={host.id} value={host.name} disabled={!isUsable(host)}>
              {isUsable(host) ? host.name : `${host.name} (out of reach)`}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** The field `agent`: the id of one that takes messages, in this Task unless it is `chosen` already. */
export function ReceiverField({ label, chosen }: { label: string; chosen?: string }) {
  const receivers = [...agents.value.values()].filter(
    (agent) =>
      agent.id === chosen || (agent.task === task.value && !agent.archived && !agent.why_not.message),
  );
  const [id, setId] = useState(chosen ?? receivers[0]?.id);
  return (
    <Field
      label={label}
      hint={receivers.length ? undefined : "No agent of this Task takes messages. Start one."}
    >
      {(control) => (
        <select
          {...control}
          name="agent"
          required
          value={id}
          onChange={(event) => setId(event.currentTarget.value)}
        >
          {receivers.map((agent) => (
            <option key={agent.id} value={agent.id}>
              {nameOf(agent)} on {agent.host}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
