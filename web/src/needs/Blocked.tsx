// A blocked agent's dialog. Every answer carries the digest of the text on show, and counts only for that.

import { CloudOff } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LiveAgent } from "../api/generated";
import { describe, run } from "../api/operations";
import { Composer } from "../compose/Composer";
import { readOnly } from "../state";
import { usePolled } from "../ui/hooks";
import { Note, Problem } from "../ui/parts";
import { announce } from "../ui/Toasts";
import { nameOf, visible } from "../ui/text";
import { Choices, type Option } from "./Choices";
import { Form } from "./Form";
import { FailedTurn } from "./Mishaps";
import { isReachable } from "./needs";
import { useSettled } from "./steady";

/** One dialog may follow another with no change of status. */
const LOOK_AGAIN_MS = 2000;
const SCREEN_LINES = 20;
/** A terminal's question that ends like `[y/N]` or `[Yes]:` is approved or denied, and takes no text. */
const YES_OR_NO = /[[(](y(es)?\/no?(\/\S*)?|yes|no)[\])]\s*[:?]?\s*$/i;

async function look(target: string) {
  const { seen, request, dialog, way, questions = [] } = (await run("explain", { target })).result;
  if (request) return { seen, dialog, text: request, isScreen: way !== "channel", questions };
  // This text comes from a later look than the digest, so nothing may be answered on it.
  const text = await run("read", { target, lines: SCREEN_LINES, peek: true }).then(
    ({ result }) => result.text,
    describe,
  );
  return { seen: null, dialog, text, isScreen: true, questions: [] };
}

/** A screen's rules and padding are as wide as its terminal, and would wrap into noise. */
function tidy(screen: string): string {
  return visible(screen)
    .replace(/([─━═╌])\1{23,}/gu, (_, rule: string) => rule.repeat(24))
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

export function Blocked({ id, agent }: { id: string; agent: LiveAgent }) {
  if (agent.dialog === "login" && agent.failure) {
    return (
      <>
        <FailedTurn failure={agent.failure} />
        <Choices options={[]} opens={agent.id} />
      </>
    );
  }
  if (isReachable(agent.host)) return <Answerable id={id} agent={agent} />;
  return (
    <Note icon={CloudOff}>
      That is the last that was heard. You can answer once {agent.host} is within reach.
    </Note>
  );
}

function Answerable({ id, agent }: { id: string; agent: LiveAgent }) {
  const target = agent.id;
  const [answers, setAnswers] = useState(0);
  const { value, error } = usePolled(() => look(target), LOOK_AGAIN_MS, [agent.dialog, answers]);
  const seen = error ? null : value?.seen;
  const screen = useRef<HTMLPreElement>(null);
  const isSettled = useSettled(screen, seen);
  const first = useRef(seen);
  first.current ??= seen;

  const [isCut, setCut] = useState(false);
  const [unfolded, setUnfolded] = useState<string | null>(null);
  const isWhole = Boolean(seen) && unfolded === seen;
  useLayoutEffect(() => {
    const box = screen.current;
    if (!box) return;
    // A terminal has its dialog at the bottom.
    box.scrollTo(0, value?.isScreen ? box.scrollHeight : 0);
    setCut(box.scrollHeight > box.clientHeight);
  }, [value?.seen, value === undefined, isWhole]);

  async function settle(answering: Promise<unknown>, done: string): Promise<void> {
    await answering.finally(() => setAnswers((before) => before + 1));
    announce(done);
  }

  const isQuestion = value?.dialog === "question";
  const takesText = isQuestion && !(agent.interface === "terminal" && YES_OR_NO.test(value.text));
  const takesYes = isQuestion ? !takesText : value?.dialog === "approval" || value?.dialog === "trust";
  const options: Option[] = [];
  const text = value ? tidy(value.text) : error ? "" : "Looking at its screen…";
  if (seen && takesYes && isCut) {
    // What is out of sight may be what matters.
    options.push({ label: "Read all", isMain: true, act: async () => setUnfolded(seen) });
  } else if (seen && takesYes) {
    options.push({
      label: "Approve",
      isMain: true,
      act: () => settle(run("approve", { target, seen }), "Approved."),
    });
  }
  if (seen && value?.dialog !== "login")
    options.push({ label: "Deny", act: () => settle(run("deny", { target, seen }), "Denied.") });

  const answer = (text: string) => settle(run("answer", { target, seen, text }), "Answered.");
  if (seen && value?.questions.length) {
    return (
      <Form
        key={seen}
        questions={value.questions}
        seen={seen}
        answer={answer}
        options={options}
        opens={target}
      />
    );
  }
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <pre ref={screen} class={isWhole ? "dialog-text prose whole" : "dialog-text prose"} tabIndex={0}>
        {text}
      </pre>
      {isCut && <p class="faint">There is more than fits here: scroll it.</p>}
      {seen && seen !== first.current && <Note tone="amber">The dialog has changed. Read it again.</Note>}
      {value && !error && options.length === 0 && (
        <Note>Longwire can't answer this for you. Open the agent to do so.</Note>
      )}
      <Problem text={error ? describe(error) : null} />
      {takesText && !readOnly.value && (
        <Composer id={id} label={`Answer ${nameOf(agent)}`} isHeld={!seen || !isSettled} deliver={answer} />
      )}
      {takesText && !readOnly.value && (
        <p class="faint">
          One line for each question: an option's number, several with commas, or your own words.
        </p>
      )}
      <Choices options={options} subject={seen} opens={target} />
    </>
  );
}
