// The one list of all that waits for the person.

import "./needs.css";
import { Bell, BellOff, Check, CheckCheck, LoaderCircle } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isReplaying } from "../agents/replay";
import { Side } from "../shell/Side";
import { historyComplete } from "../state";
import { Empty, Icon, IconButton, Note } from "../ui/parts";
import { canNotify, notifies, toggleNotifications } from "./alerts";
import { Item } from "./Item";
import { headline, needs } from "./needs";
import { checkPlaces, resizes, type Slot, useSlots } from "./steady";

const PAGE = 30;

export function NeedsYou() {
  const [isPointedAt, setPointedAt] = useState(false);
  const [limit, setLimit] = useState(PAGE);
  const slots = useSlots(needs.value, isPointedAt);
  const list = useRef<HTMLUListElement>(null);

  useLayoutEffect(checkPlaces);
  useLayoutEffect(() => {
    const body = list.current?.parentElement as HTMLElement;
    resizes.observe(body);
    return () => resizes.unobserve(body);
  }, []);

  const bell = canNotify && (
    <IconButton
      icon={notifies.value ? Bell : BellOff}
      label="Browser notifications"
      aria-pressed={notifies.value}
      onClick={toggleNotifications}
    />
  );

  return (
    <Side
      label="Needs you"
      title="Needs you"
      mark={<span class="panel-count">{needs.value.length}</span>}
      tools={bell}
    >
      {isReplaying.value && <Note tone="accent">This list is the present, also during a replay.</Note>}
      <ul
        ref={list}
        class="needs"
        onPointerEnter={(event) => setPointedAt(event.pointerType !== "touch")}
        onPointerLeave={() => setPointedAt(false)}
      >
        {slots.slice(0, limit).map((slot) => (
          <Row key={slot.need.id} {...slot} />
        ))}
      </ul>
      {slots.length > limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + PAGE)}>
          Show more ({slots.length - limit} left)
        </button>
      )}
      {slots.length === 0 &&
        (historyComplete.value ? (
          <Empty icon={CheckCheck} title="Nothing needs you">
            <p>
              Approvals, questions, proposals, messages to you, held loops, stalls, crashes, and failed turns
              and deliveries show here, from every host and Task.
            </p>
          </Empty>
        ) : (
          <Empty icon={LoaderCircle} title="Loading…" />
        ))}
    </Side>
  );
}

function Row({ need, isGone }: Slot) {
  const row = useRef<HTMLLIElement>(null);
  // Read while the old content is still there.
  const height = isGone ? `${row.current?.getBoundingClientRect().height}px` : undefined;

  useLayoutEffect(() => {
    const element = row.current as HTMLElement;
    resizes.observe(element);
    return () => {
      resizes.unobserve(element);
      if (element.contains(document.activeElement)) document.getElementById("side-title")?.focus();
    };
  }, []);

  return (
    <li
      ref={row}
      class={isGone ? "need gone" : "need"}
      aria-label={headline(need)}
      tabIndex={-1}
      style={{ height }}
    >
      {isGone ? (
        <>
          <Icon of={Check} /> No longer waiting
        </>
      ) : (
        <Item need={need} />
      )}
    </li>
  );
}
