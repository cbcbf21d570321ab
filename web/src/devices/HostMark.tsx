// A device's host, and whether it can be reached.

import { CloudOff, Server } from "lucide-preact";
import { connection } from "../api/live";
import { hosts } from "../state";
import { Icon } from "../ui/parts";

export const isOnline = (name: string | null): boolean =>
  connection.value === "live" &&
  [...hosts.value.values()].some((host) => host.name === name && (host.this_host || host.state === "online"));

export function HostMark({ host }: { host: string | null }) {
  const isThere = isOnline(host);
  return (
    <span class="chip" data-tone={isThere ? "grey" : "amber"}>
      <Icon of={isThere ? Server : CloudOff} size={12} />
      <span class="clip">
        {host === null ? "Its host is gone" : isThere ? host : `${host}, out of reach`}
      </span>
    </span>
  );
}
