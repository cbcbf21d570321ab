// One review note, with what became of it.

import { Check, CheckCheck, Clock, type LucideIcon, RotateCcw, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ReviewDeliveryView, ReviewNoteView, Status } from "../api/generated";
import { run } from "../api/operations";
import { causeOf } from "../details/delivery";
import { mayWrite } from "../sharing/rights";
import { useAction } from "../ui/hooks";
import { Icon, Problem, Time } from "../ui/parts";
import type { Tone } from "../ui/status";
import { nameOf, visible } from "../ui/text";
import { tick, ticked } from "./notes";
import { linesOf } from "./places";

const FATES: Record<Status, [string, Tone, LucideIcon]> = {
  pending: ["On its way to", "grey", Clock],
  queued: ["On its way to", "grey", Clock],
  collected: ["Waiting for", "grey", Clock],
  delivered: ["Delivered to", "blue", CheckCheck],
  replied: ["Answered by", "blue", CheckCheck],
  not_delivered: ["Not delivered to", "red", TriangleAlert],
  unconfirmed: ["May have reached", "amber", TriangleAlert],
};

interface Props {
  note: ReviewNoteView;
  /** It is shown away from its lines, and so quotes them. */
  isApart?: boolean;
  children?: ComponentChildren;
}

export function NoteCard({ note, isApart = false, children }: Props) {
  const { busy, problem, perform } = useAction();
  const { id, task, resolved, resolved_by: resolver } = note;
  const where = `${linesOf(note)} of ${visible(note.path)}`;
  const isTicked = !resolved && ticked.value.has(id);
  const turn = () => perform(() => run("review_resolve", { task, notes: [id], reopen: resolved }));
  return (
    <article
      class="review-note"
      aria-label={`Note on ${where}`}
      data-resolved={resolved}
      data-ticked={isTicked}
    >
      <div class="note-head">
        {mayWrite.value && !resolved && (
          <label class="check">
            <input type="checkbox" checked={isTicked} onChange={() => tick([note], !isTicked)} />
            <span class="visually-hidden">Select the note on {where}</span>
          </label>
        )}
        <b class="clip">{nameOf(note.author)}</b>
        <span class="faint clip note-where">on {linesOf(note)}</span>
        <Time at={Date.parse(note.created_at)} />
      </div>
      {isApart && (
        <pre class="note-quote">
          <span class="note-path">{visible(note.path)}</span>
          {note.lines.map((line, at) => (
            <span key={at} data-mark={line[0]}>
              {visible(line)}
            </span>
          ))}
        </pre>
      )}
      <p class="prose">{visible(note.text)}</p>
      <div class="note-fates">
        {resolver && (
          <Remark tone="green" icon={Check}>
            Resolved by {nameOf(resolver)}
          </Remark>
        )}
        {note.outdated && (
          <Remark tone="amber" icon={RotateCcw}>
            Its diff has changed
          </Remark>
        )}
        {note.deliveries.map((each) => (
          <Sent key={each.message} {...each} />
        ))}
        <span class="note-buttons">
          {children}
          {mayWrite.value && (
            <button type="button" class="button quiet" aria-disabled={busy} onClick={turn}>
              <Icon of={resolved ? RotateCcw : Check} size={13} />
              {resolved ? "Reopen" : "Resolve"}
            </button>
          )}
        </span>
      </div>
      <Problem text={problem} />
    </article>
  );
}

function Remark({ tone, icon, children }: { tone: Tone; icon: LucideIcon; children: ComponentChildren }) {
  return (
    <span class="chip" data-tone={tone}>
      <Icon of={icon} size={12} />
      <span>{children}</span>
    </span>
  );
}

function Sent({ to, status, reason }: ReviewDeliveryView) {
  const [words, tone, icon] = FATES[status];
  return (
    <Remark tone={tone} icon={icon}>
      {words} {nameOf(to)}
      {icon === TriangleAlert && `. ${causeOf(reason)}`}
    </Remark>
  );
}
