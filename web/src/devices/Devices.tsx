// The Task's browsers and devices, and who may drive each.

import type { DeviceView } from "../api/generated";
import "./devices.css";
import { LoaderCircle, MonitorSmartphone, Plus, Spline, Trash2, X } from "lucide-preact";
import { describe, run } from "../api/operations";
import { OnlyYours } from "../sharing/OnlyYours";
import { mayWrite } from "../sharing/rights";
import { Side } from "../shell/Side";
import { agents, task } from "../state";
import { useAction } from "../ui/hooks";
import { showDialog } from "../ui/Modal";
import { Empty, Icon, IconButton, Problem } from "../ui/parts";
import { nameOf } from "../ui/text";
import { useDevices } from "./api";
import { candidates, GiveLine, RegisterDevice, RemoveDevice } from "./dialogs";
import { HostMark } from "./HostMark";

export function Devices() {
  const { value: devices, error } = useDevices();
  const register = mayWrite.value && (
    <button type="button" class="button" onClick={() => showDialog(<RegisterDevice />)}>
      <Icon of={Plus} size={14} />
      Register
    </button>
  );
  return (
    <Side label="Devices" title="Devices" tools={register}>
      <OnlyYours what="Devices" />
      <Problem text={error ? describe(error) : null} />
      {!devices && !error && <Empty icon={LoaderCircle} title="Fetching the devices…" />}
      {devices?.length === 0 && (
        <Empty icon={MonitorSmartphone} title={`${task.value} has no devices`}>
          <p>
            A browser or a device is an MCP server on one of your hosts. An agent on any host can drive it
            while it has a line to it.
          </p>
        </Empty>
      )}
      {devices?.map((device) => (
        <DeviceCard key={device.id} device={device} />
      ))}
    </Side>
  );
}

function DeviceCard({ device }: { device: DeviceView }) {
  const { problem, perform } = useAction();
  const ids = device.agents.map((agent) => agent.id);
  const drivers = ids.flatMap((id) => agents.value.get(id) ?? []).filter((agent) => !agent.archived);
  const take = (target: string) =>
    perform(() => run("board_connect", { task: task.value, source: device.id, target, remove: true }));
  return (
    <section class="device" aria-label={device.name}>
      <div class="device-head">
        <span class="tile" data-tone="violet">
          <Icon of={MonitorSmartphone} size={17} />
        </span>
        <h3 class="clip">{device.name}</h3>
        <HostMark host={device.host} />
        {mayWrite.value && (
          <IconButton
            icon={Trash2}
            label={`Remove ${device.name}`}
            onClick={() => showDialog(<RemoveDevice device={device} />)}
          />
        )}
      </div>
      {drivers.length === 0 ? (
        <p class="faint">No agent has a line to it.</p>
      ) : (
        <ul aria-label={`Who has a line to ${device.name}`}>
          {drivers.map((agent) => (
            <li key={agent.id}>
              <Icon of={Spline} size={14} />
              <span class="clip">{nameOf(agent)}</span>
              <span class="faint clip">on {agent.host}</span>
              {mayWrite.value && (
                <IconButton
                  icon={X}
                  label={`Take the line from ${nameOf(agent)}`}
                  onClick={() => take(agent.id)}
                />
              )}
            </li>
          ))}
        </ul>
      )}
      <Problem text={problem} />
      {mayWrite.value && candidates(ids).length > 0 && (
        <button
          type="button"
          class="button"
          onClick={() => showDialog(<GiveLine device={device} without={ids} />)}
        >
          Give a line…
        </button>
      )}
    </section>
  );
}
