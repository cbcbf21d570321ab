// The Task's artifacts, and review notes on its diffs. Where both don't fit, the list gives way to what is open.

import "./output.css";
import { Package, Upload } from "lucide-preact";
import { useRef } from "preact/hooks";
import { quote } from "shlex";
import { AllNotes } from "../reviews/AllNotes";
import { useNotes } from "../reviews/notes";
import { mayWrite } from "../sharing/rights";
import { task } from "../state";
import { Command } from "../ui/Command";
import { showDialog } from "../ui/Modal";
import { Empty, Icon } from "../ui/parts";
import { useArtifacts } from "./artifacts";
import { JobMenu, Listing } from "./Listing";
import { Failure, Pending } from "./Pending";
import { Preview } from "./Preview";
import { PublishDialog } from "./PublishDialog";
import { ALL_NOTES, chosen } from "./place";

const hasFiles = (event: DragEvent) => mayWrite.value && event.dataTransfer?.types.includes("Files");

function onDrop(event: DragEvent) {
  if (!hasFiles(event)) return;
  event.preventDefault();
  showDialog(<PublishDialog given={[...(event.dataTransfer?.files ?? [])]} />);
}

export function OutputView() {
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a drop does what the Publish button does
    <div class="output" onDragOver={(event) => hasFiles(event) && event.preventDefault()} onDrop={onDrop}>
      <Contents key={task.value} />
    </div>
  );
}

function Contents() {
  const listing = useArtifacts(task.value);
  const review = useNotes();
  const artifacts = listing.value?.toReversed();
  const notes = review.value ?? [];
  const first = useRef<string>(undefined);
  if (!artifacts) return <Pending reading={listing} />;
  if (artifacts.length + notes.length === 0) return <Nothing />;

  // Until the person chooses, the newest is open, and it stays open when a newer one comes.
  const named = (wanted?: string | null) => artifacts.find(({ name }) => name === wanted);
  const wanted = named(chosen.value);
  const open = chosen.value === ALL_NOTES ? undefined : (wanted ?? named(first.current) ?? artifacts[0]);
  first.current = open?.name;
  return (
    <div class="output-panes" data-chosen={chosen.value === ALL_NOTES || wanted !== undefined}>
      <Listing artifacts={artifacts} notes={notes} open={open?.name ?? ALL_NOTES}>
        <Failure reading={listing.error ? listing : review} />
      </Listing>
      {open ? (
        <Preview
          key={open.name}
          artifact={open}
          notes={notes.filter((note) => note.artifact === open.name)}
        />
      ) : (
        <AllNotes notes={notes} artifacts={artifacts} />
      )}
    </div>
  );
}

function Nothing() {
  return (
    <Empty icon={Package} title={`${task.value} has no output yet`}>
      <p>Reports, diffs, images and other files show here as soon as someone publishes them, on any host.</p>
      {mayWrite.value && (
        <>
          <Command text={`longwire artifact publish FILE --task ${quote(task.value)}`} />
          <div class="output-offers">
            <button type="button" class="button primary" onClick={() => showDialog(<PublishDialog />)}>
              <Icon of={Upload} size={14} />
              Publish
            </button>
            <JobMenu />
          </div>
        </>
      )}
    </Empty>
  );
}
