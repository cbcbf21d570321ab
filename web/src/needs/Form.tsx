// Questions that an agent has stated as data. The answer is a line for each, as `longwire answer` takes it.

import { useState } from "preact/hooks";
import type { QuestionView } from "../api/generated";
import { readOnly } from "../state";
import { visible } from "../ui/text";
import { Choices, type Option } from "./Choices";

/** Either chosen options, by their numbers, or words of one's own. */
type Reply = { chosen: number[]; text: string };

const BLANK: Reply = { chosen: [], text: "" };

function lineOf({ options }: QuestionView, { chosen, text }: Reply): string {
  const numbers = [...chosen].sort((a, b) => a - b).join(",");
  // A line that is an option's label means that option, so such a number would choose another.
  const isLabel = options.some(({ label }) => label === numbers);
  return (isLabel && options[Number(numbers) - 1]?.label) || numbers || text.trim();
}

interface Props {
  questions: QuestionView[];
  seen: string;
  answer: (text: string) => Promise<unknown>;
  /** The other buttons. */
  options: Option[];
  opens: string;
}

export function Form({ questions, seen, answer, options, opens }: Props) {
  const [replies, setReplies] = useState(questions.map(() => BLANK));
  const lines = questions.map((question, place) => lineOf(question, replies[place] ?? BLANK));

  async function send() {
    const open = questions[lines.indexOf("")];
    if (open) throw new Error(`Answer this first: ${open.text}`);
    await answer(lines.join("\n"));
  }

  return (
    <>
      {questions.map((question, place) => (
        <Asked
          key={place}
          name={`${opens} ${place}`}
          question={question}
          reply={replies[place] ?? BLANK}
          onChange={(reply) => setReplies((all) => all.map((each, at) => (at === place ? reply : each)))}
        />
      ))}
      <Choices
        options={[{ label: "Answer", isMain: true, act: send }, ...options]}
        subject={seen}
        opens={opens}
      />
    </>
  );
}

function Asked(props: {
  name: string;
  question: QuestionView;
  reply: Reply;
  onChange: (reply: Reply) => void;
}) {
  const { name, question, reply, onChange } = props;

  function toggle(number: number) {
    const others = question.multiple ? reply.chosen.filter((each) => each !== number) : [];
    const isDropped = question.multiple && reply.chosen.includes(number);
    onChange({ chosen: isDropped ? others : [...others, number], text: "" });
  }

  return (
    <fieldset class="asked" disabled={readOnly.value}>
      <legend class="prose">{visible(question.text)}</legend>
      {question.options.map(({ label, description }, place) => (
        <label key={place}>
          <input
            type={question.multiple ? "checkbox" : "radio"}
            name={name}
            checked={reply.chosen.includes(place + 1)}
            onChange={() => toggle(place + 1)}
          />
          <span class="prose">
            {visible(label)} {description && <span class="faint">{visible(description)}</span>}
          </span>
        </label>
      ))}
      <input
        class="input"
        aria-label="In your own words"
        placeholder="In your own words…"
        value={reply.text}
        onInput={({ currentTarget: { value } }) => onChange({ chosen: [], text: value })}
      />
    </fieldset>
  );
}
