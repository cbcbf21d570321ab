// An item's lines as a list, in which they can be drawn and removed without a pointer.

import { ArrowRight, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import type { NodeName } from "../api/generated";
import { GiveLine } from "../devices/dialogs";
import { mayWrite } from "../sharing/rights";
import { useAction } from "../ui/hooks";
import { closeDialog, DialogButtons, Modal, showDialog } from "../ui/Modal";
import { Field, Icon, IconButton, Problem } from "../ui/parts";
import { complain, connect } from "./changes";
import { isOurLine, isOurs, items, lines } from "./state";

const isDriver = ({ type }: NodeName) => type === "agent" || type === "terminal";

/** A line to a device gives a right, so the person is asked first. */
export function offerLine(source: NodeName, target: NodeName): void {
  const [device, driver] = target.type === "device" ? [target, source] : [source, target];
  if (device.type === "device" && isDriver(driver)) showDialog(<GiveLine device={device} to={driver.id} />);
  else connect(source, target).catch(complain);
}

export function LinesDialog({ item }: { item: NodeName }) {
  const { problem, perform } = useAction();
  const heading = useRef<HTMLHeadingElement>(null);
  const title = `Lines of ${item.name}`;
  const own = lines.value.filter(({ source, target }) => item.id === source.id || item.id === target.id);
  const joined = new Set(own.map(({ target }) => target.id));
  const others = [...items.value.values()].filter(
    (each) => each.id !== item.id && isOurs(each) && !joined.has(each.id) && each.type !== "device",
  );

  function draw(event: SubmitEvent) {
    event.preventDefault();
    const target = items.value.get(String(new FormData(event.currentTarget as HTMLFormElement).get("to")));
    if (target) void perform(() => connect(item, target));
  }

  function remove(source: NodeName, target: NodeName) {
    heading.current?.focus();
    void perform(() => connect(source, target, { remove: true }));
  }

  return (
    <Modal class="modal" label={title} onDismiss={closeDialog}>
      <form onSubmit={draw}>
        <h2 ref={heading} tabIndex={-1}>
          {title}
        </h2>
        <p>An agent reads what has a line into it.</p>
        <ul class="line-list" aria-label="Lines">
          {own.map(({ source, target }) => (
            <li key={`${source.id}:${target.id}`}>
              <span class="clip">{source.name}</span>
              <Icon of={ArrowRight} size={14} />
              <span class="visually-hidden">to</span>
              <span class="clip">{target.name}</span>
              {mayWrite.value && isOurLine({ source, target }) && (
                <IconButton
                  icon={X}
                  label={`Remove the line from ${source.name} to ${target.name}`}
                  onClick={() => remove(source, target)}
                />
              )}
            </li>
          ))}
        </ul>
        {mayWrite.value && others.length > 0 && (
          <div class="line-new">
            <Field label="A new line to">
              {(control) => (
                <select {...control} name="to">
                  {others.map(({ id, name, type }) => (
                    <option key={id} value={id}>{`${name} (${type})`}</option>
                  ))}
                </select>
              )}
            </Field>
            <button type="submit" class="button primary">
              Draw
            </button>
          </div>
        )}
        <Problem text={problem} />
        <DialogButtons />
      </form>
    </Modal>
  );
}
