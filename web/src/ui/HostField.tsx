// Choosing a host that can be reached. The form's field is `host`.

import { hosts } from "../state";
import { Field } from "./parts";

export function HostField() {
  const places = [...hosts.value.values()]
    .filter((host) => host.this_host || host.state !== "revoked")
    .sort((a, b) => Number(b.this_host) - Number(a.this_host));
  return (
    <Field label="Host">
      {(control) => (
        <select {...control} name="host">
          {places.map(({ id, name, state, this_host }) => (
            <option key={id} value={name} disabled={!this_host && state !== "online"}>
              {this_host || state === "online" ? name : `${name} (out of reach)`}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
