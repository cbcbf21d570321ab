// What each type of item shows.

import { Group, MonitorSmartphone, SquareTerminal } from "lucide-preact";
import type { DeviceView, NodeView, NoteView } from "../api/generated";
import { appearanceOf } from "../canvas/appearance";
import { Head, Torso } from "../canvas/Portrait";
import { HostMark, isOnline } from "../devices/HostMark";
import { agents } from "../state";
import { Icon, Time } from "../ui/parts";
import { StatusMark } from "../ui/StatusMark";
import { count, visible } from "../ui/text";
import { editorOf } from "./api";
import { items } from "./state";

export function NoteFace({ item, note }: { item: NodeView; note?: NoteView }) {
  return (
    <>
      <h3 class="item-name clip">#{item.name}</h3>
      <p class="item-text prose">{note && visible(note.text)}</p>
      {note && (
        <p class="item-foot faint">
          <span class="clip">{editorOf(note)}</span> · <Time at={Date.parse(note.edited_at)} />
        </p>
      )}
    </>
  );
}

export function GroupFace({ item }: { item: NodeView }) {
  const members = [...items.value.values()].filter(({ group }) => group === item.id);
  return (
    <div class="group-title" data-grip="move">
      <Icon of={Group} />
      <h3 class="item-name clip">{item.name}</h3>
      <span class="faint">{count(members.length, "item")}</span>
    </div>
  );
}

export function DeviceFace({ item, device }: { item: NodeView; device?: DeviceView }) {
  return (
    <>
      <span class="tile" data-tone="violet">
        <Icon of={MonitorSmartphone} size={20} />
      </span>
      <div class="item-facts">
        <h3 class="item-name clip">{item.name}</h3>
        <p>{device && <HostMark host={device.host} />}</p>
      </div>
    </>
  );
}

export function AgentFace({ item }: { item: NodeView }) {
  const agent = agents.value.get(item.id);
  return (
    <>
      {item.type === "terminal" ? (
        <span class="tile terminal-tile">
          <Icon of={SquareTerminal} size={20} />
        </span>
      ) : (
        <Portrait id={item.id} />
      )}
      <div class="item-facts">
        <h3 class="item-name clip">{item.name}</h3>
        {agent && (
          <p>
            <StatusMark agent={agent} stale={!isOnline(agent.host)} />
            <span class="faint clip">{agent.host}</span>
          </p>
        )}
      </div>
    </>
  );
}

/** A host of a later release may have put an item of a new type on the board. */
export function UnknownFace({ item }: { item: NodeView }) {
  return (
    <div class="item-facts">
      <h3 class="item-name clip">{item.name}</h3>
      <p class="faint clip">{item.type}</p>
    </div>
  );
}

function Portrait({ id }: { id: string }) {
  const who = appearanceOf(id);
  return (
    <svg class="tile" data-tone="accent" viewBox="-27 -67 54 54" aria-hidden="true">
      <Torso who={who} />
      <g transform="translate(0 -40)">
        <Head who={who} mood="calm" />
      </g>
    </svg>
  );
}
