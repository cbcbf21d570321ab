// An agent's conversation, kept fresh, and scrolled to its end unless the person has scrolled away.

import { CloudOff, Eye, LoaderCircle, ScrollText, Wrench } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LiveAgent, TranscriptEntry } from "../api/generated";
import { describe, run } from "../api/operations";
import { usePolled } from "../ui/hooks";
import { LongText } from "../ui/LongText";
import { Empty, Icon, Note, Said, Time } from "../ui/parts";
import { nameOf, visible } from "../ui/text";

const PAGE = 100;
const FIRST_CHARACTERS = 4000;
const WHILE_WORKING_MS = 1500;
const AT_REST_MS = 5000;
const NEAR_THE_END = 40;

export function Transcript({ agent, isReachable }: { agent: LiveAgent; isReachable: boolean }) {
  const [last, setLast] = useState(PAGE);
  const { value, error } = usePolled(
    async () => (await run("transcript", { target: agent.id, last })).result,
    agent.status === "working" ? WHILE_WORKING_MS : AT_REST_MS,
    [agent.status, isReachable, last],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);

  useLayoutEffect(() => {
    if (follows.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [value]);

  if (!value) {
    if (!error) return <Empty icon={LoaderCircle} title="Loading the transcript…" />;
    return (
      <Empty icon={ScrollText} title="No transcript">
        <p>
          <Said text={describe(error)} />
        </p>
      </Empty>
    );
  }

  const repeats = new Map<string, number>();
  /** Entries have no ids, and move up as new ones come. */
  function keyOf({ role, time, text }: TranscriptEntry): string {
    const key = `${role} ${time} ${text.slice(0, 20)}`;
    repeats.set(key, (repeats.get(key) ?? 0) + 1);
    return `${key} ${repeats.get(key)}`;
  }

  return (
    <>
      {error !== undefined && <Note tone="amber">This may be out of date. {describe(error)}</Note>}
      {value.source === "synced" && (
        <Note icon={agent.other_user ? Eye : CloudOff}>
          {agent.other_user
            ? `This is a read-only copy of ${agent.other_user}'s agent, which can lag behind.`
            : `This is a synced copy, which can lag behind: ${agent.host} is out of reach.`}
          {value.truncated && " It has only the latest entries."}
        </Note>
      )}
      <div
        ref={scroller}
        class="transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
        tabIndex={0}
        onScroll={({ currentTarget: box }) => {
          follows.current = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_THE_END;
        }}
      >
        {value.entries.length >= last && (
          <button type="button" class="button" onClick={() => setLast(last + PAGE)}>
            Show earlier
          </button>
        )}
        {value.entries.length === 0 && <Empty icon={ScrollText} title="Nothing has been said yet" />}
        <ol>
          {value.entries.map((entry) => (
            <Turn key={keyOf(entry)} entry={entry} name={nameOf(agent)} />
          ))}
        </ol>
      </div>
    </>
  );
}

function Turn({ entry: { role, text, time }, name }: { entry: TranscriptEntry; name: string }) {
  if (role === "tool") {
    return (
      <li class="turn" data-role={role}>
        <Icon of={Wrench} size={12} />
        <span class="visually-hidden">Tool call:</span>
        <code class="prose">{visible(text)}</code>
      </li>
    );
  }
  return (
    <li class="turn" data-role={role}>
      <div class="turn-head">
        <span class="clip">{role === "user" ? "Prompt" : name}</span>
        {time && <Time at={Date.parse(time)} />}
      </div>
      <LongText text={text} first={FIRST_CHARACTERS} />
    </li>
  );
}
