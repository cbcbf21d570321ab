// All that a person approves: what a routine runs, where and when, and who wants that.

import type { RoutineView } from "../api/generated";
import "./routines.css";
import { useRef } from "preact/hooks";
import { agents } from "../state";
import { Note, Time } from "../ui/parts";
import { nameOf, visible } from "../ui/text";

export function RoutineDetails({ routine }: { routine: RoutineView }) {
  const { digest, state, proposed_by: proposer } = routine;
  const isApproved = state === "approved";
  const firstSeen = useRef(digest);
  if (state !== "proposed") firstSeen.current = digest;
  return (
    <>
      {/* Until it is approved, none of it is out of sight. */}
      <pre class="routine-text prose" data-clipped={isApproved} tabIndex={isApproved ? 0 : undefined}>
        {routine.shown}
      </pre>
      <dl class="terms">
        <Where routine={routine} />
        <When routine={routine} />
        <dt>From</dt>
        <dd>
          {nameOf(proposer)} on {proposer.host} · <Time at={Date.parse(routine.proposed_at)} />
        </dd>
      </dl>
      {firstSeen.current !== digest && proposer.kind !== "person" && (
        <Note tone="amber">The proposal has changed. Read it again.</Note>
      )}
    </>
  );
}

function Where({ routine }: { routine: RoutineView }) {
  if (routine.type === "command") {
    return (
      <>
        <dt>Runs</dt>
        <dd>
          on <b>{routine.host}</b> in <code>{routine.shown_cwd}</code>
          <span class="faint aside">as you, with no sandbox</span>
        </dd>
      </>
    );
  }
  const receiver = agents.value.get(routine.agent);
  return (
    <>
      <dt>Goes to</dt>
      <dd>
        <b>{receiver ? nameOf(receiver) : "an agent that has been deleted,"}</b> on {routine.host}
      </dd>
    </>
  );
}

function When({ routine: { when, cron, zone, upcoming, state } }: { routine: RoutineView }) {
  const mayRun = state === "approved" || state === "proposed";
  const next = upcoming.map(Date.parse).filter((time) => mayRun && time > Date.now());
  return (
    <>
      <dt>When</dt>
      {cron && zone ? (
        <dd>
          {when}, {visible(zone)} time <code class="faint aside">{visible(cron)}</code>
        </dd>
      ) : (
        <dd>Whenever you or an agent asks</dd>
      )}
      {zone && next.length > 0 && (
        <>
          <dt>{state === "approved" ? "Next" : "Would run"}</dt>
          <dd class="next-runs">
            {next.map((time) => (
              <time key={time} dateTime={new Date(time).toISOString()}>
                {inZone(time, zone)}
              </time>
            ))}
          </dd>
        </>
      )}
    </>
  );
}

/** A time in the schedule's zone. If this browser doesn't know that zone, the text names the one used. */
function inZone(time: number, timeZone: string): string {
  const date = new Date(time);
  const parts: Intl.DateTimeFormatOptions = {
    weekday: "short",
    month: "short",
    day: "numeric",
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  };
  try {
    return date.toLocaleString(undefined, { ...parts, timeZone });
  } catch {
    return date.toLocaleString(undefined, { ...parts, timeZoneName: "short" });
  }
}
