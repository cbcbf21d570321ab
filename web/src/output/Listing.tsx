// The list of a Task's artifacts, newest first.

import { GitCompareArrows, MessageSquareText, Upload } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ArtifactView, ReviewNoteView } from "../api/generated";
import { describe, run } from "../api/operations";
import { mayWrite } from "../sharing/rights";
import { agents, jobs, task } from "../state";
import { useAction } from "../ui/hooks";
import { Menu } from "../ui/Menu";
import { showDialog } from "../ui/Modal";
import { Icon, VERBATIM } from "../ui/parts";
import { toast } from "../ui/Toasts";
import { count, digits, nameOf, sizeOf } from "../ui/text";
import { publisherOf, sortOf } from "./artifacts";
import { PublishDialog } from "./PublishDialog";
import { ALL_NOTES, choose } from "./place";

const PAGE = 100;
const WORTH_A_SEARCH = 8;
const MOST_JOBS = 15;

interface Props {
  artifacts: ArtifactView[];
  notes: ReviewNoteView[];
  open: string;
  children: ComponentChildren;
}

export function Listing({ artifacts, notes, open, children }: Props) {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const unresolved = notes.filter((note) => !note.resolved);
  const found = artifacts.filter((each) =>
    [each.name, publisherOf(each), each.host, sortOf(each).word]
      .join(" ")
      .toLowerCase()
      .includes(search.trim().toLowerCase()),
  );
  return (
    <div class="panel output-list">
      <div class="panel-head">
        <h2>
          Output <span class="panel-count">{digits(artifacts.length)}</span>
        </h2>
        {mayWrite.value && (
          <button type="button" class="button" onClick={() => showDialog(<PublishDialog />)}>
            <Icon of={Upload} size={14} />
            Publish
          </button>
        )}
      </div>
      <div class="panel-body">
        {children}
        {(artifacts.length >= WORTH_A_SEARCH || search) && (
          <input
            type="search"
            class="input"
            aria-label="Search the output"
            placeholder="Name, agent, host, type…"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
            {...VERBATIM}
          />
        )}
        {notes.length > 0 && (
          <Entry name={ALL_NOTES} open={open}>
            <span class="tile" data-tone="accent">
              <Icon of={MessageSquareText} size={16} />
            </span>
            <span class="entry-words">
              <b>Review notes</b>
              <span class="faint">
                {digits(unresolved.length)} open · {digits(notes.length - unresolved.length)} resolved
              </span>
            </span>
          </Entry>
        )}
        <ul class="entries" aria-label="Artifacts">
          {found.slice(0, limit).map((artifact) => (
            <li key={artifact.name}>
              <Entry name={artifact.name} open={open}>
                <Summary artifact={artifact} />
                <NoteCount total={unresolved.filter((note) => note.artifact === artifact.name).length} />
              </Entry>
            </li>
          ))}
        </ul>
        {search && found.length === 0 && <p class="faint">Nothing matches.</p>}
        {found.length > limit && (
          <button type="button" class="button" onClick={() => setLimit(limit + PAGE)}>
            Show older ({digits(found.length - limit)} left)
          </button>
        )}
        {mayWrite.value && <JobMenu />}
      </div>
    </div>
  );
}

function Entry({ name, open, children }: { name: string; open: string; children: ComponentChildren }) {
  return (
    <button type="button" class="output-entry" aria-current={name === open} onClick={() => choose(name)}>
      {children}
    </button>
  );
}

function Summary({ artifact }: { artifact: ArtifactView }) {
  const { word, icon, tone } = sortOf(artifact);
  return (
    <>
      <span class="tile" data-tone={tone}>
        <Icon of={icon} size={16} />
      </span>
      <span class="entry-words">
        <b class="clip" title={artifact.name}>
          {artifact.name}
        </b>
        <span class="faint clip">
          {word} · {sizeOf(artifact.size)} · {publisherOf(artifact)}
        </span>
      </span>
    </>
  );
}

function NoteCount({ total }: { total: number }) {
  if (total === 0) return null;
  return (
    <span class="chip" data-tone="accent" role="img" aria-label={count(total, "open note")}>
      <Icon of={MessageSquareText} size={11} />
      {digits(total)}
    </span>
  );
}

/** The jobs that have a branch of their own. Choosing one publishes what it has changed so far. */
export function JobMenu() {
  const { busy, perform } = useAction();
  const within = task.value;
  const offered = [...jobs.value.values()].flatMap((job) => {
    const child = agents.value.get(job.child);
    return child?.branch && job.task === within ? [{ job, child }] : [];
  });
  if (offered.length === 0) return null;

  async function open(job: string) {
    try {
      choose((await run("review_diff", { job, task: within })).result.name, within);
    } catch (error) {
      toast(describe(error), "problem");
    }
  }

  const choices = () =>
    offered
      .sort((a, b) => b.child.created_at - a.child.created_at)
      .slice(0, MOST_JOBS)
      .map(({ job, child }) => ({
        label: nameOf(child),
        detail: job.status,
        choose: () => perform(() => open(job.id)),
      }));
  return (
    <Menu label="Review a job's changes" class="button" choices={choices}>
      <Icon of={GitCompareArrows} size={14} />
      {busy ? "Collecting the changes…" : "Review a job's changes"}
    </Menu>
  );
}
