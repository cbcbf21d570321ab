// One artifact: what is known of it, what can be done with it, and its content.

import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { quote } from "shlex";
import { type ArtifactView, MAX_ARTIFACT_SHOWN, type ReviewNoteView } from "../api/generated";
import { run } from "../api/operations";
import { DiffView } from "../reviews/DiffView";
import { HandOver } from "../reviews/HandOver";
import { userOf } from "../sharing/people";
import { mayWrite } from "../sharing/rights";
import { Command } from "../ui/Command";
import { FormDialog, showDialog } from "../ui/Modal";
import { Empty, IconButton, Time } from "../ui/parts";
import { toast } from "../ui/Toasts";
import { sizeOf } from "../ui/text";
import { publisherOf, sortOf } from "./artifacts";
import { Download } from "./Download";
import { Pane } from "./Pane";
import { Picture } from "./Picture";
import { Document, Source, TEXT_PAGE } from "./Texts";

export function Preview({ artifact, notes }: { artifact: ArtifactView; notes: ReviewNoteView[] }) {
  const [wantsSource, setWantsSource] = useState(false);
  const { name, size, published_by: publisher } = artifact;
  const { word } = sortOf(artifact);
  const isShown = word !== "File" && size > 0 && size <= MAX_ARTIFACT_SHOWN;
  const hasTwoForms = isShown && (word === "Diff" || (word === "Markdown" && size <= TEXT_PAGE));

  function content() {
    if (!isShown) return <NoPreview artifact={artifact} />;
    if (word === "Image") return <Picture artifact={artifact} />;
    if (wantsSource || !hasTwoForms) return <Source key={artifact.sha256} artifact={artifact} />;
    return word === "Diff" ? (
      <DiffView artifact={artifact} notes={notes} />
    ) : (
      <Document artifact={artifact} />
    );
  }

  return (
    <Pane
      title={name}
      facts={
        <>
          {sizeOf(size)} · {publisherOf(artifact)} · <Time at={Date.parse(artifact.published_at)} /> ·{" "}
          {whereabouts(artifact)}
        </>
      }
      tools={
        <>
          {hasTwoForms && (
            <fieldset class="segments" aria-label="Show as">
              {[word, "Source"].map((form) => (
                <button
                  key={form}
                  type="button"
                  aria-pressed={wantsSource === (form === "Source")}
                  onClick={() => setWantsSource(form === "Source")}
                >
                  {form === "Markdown" ? "Preview" : form}
                </button>
              ))}
            </fieldset>
          )}
          <Download artifact={artifact} />
          {mayWrite.value && (
            <IconButton
              icon={Trash2}
              label={`Delete ${name}`}
              onClick={() => showDialog(<DeleteDialog artifact={artifact} />)}
            />
          )}
        </>
      }
      foot={
        word === "Diff" && <HandOver notes={notes} likely={[name.replace(/\.diff$/, ""), publisher.id]} />
      }
    >
      {content()}
    </Pane>
  );
}

/** Another person's host doesn't say whether the relay has a copy. */
function whereabouts({ host, at_relay }: ArtifactView): string {
  if (userOf(host)) return `from ${host}`;
  return at_relay ? `on ${host} and the relay` : `only on ${host}`;
}

function NoPreview({ artifact }: { artifact: ArtifactView }) {
  const { word, icon } = sortOf(artifact);
  if (artifact.size === 0) return <Empty icon={icon} title="It is empty" />;
  return (
    <Empty
      icon={icon}
      title={word === "File" ? "It is neither text nor an image" : "It is too large to show"}
    >
      <p>Download it, or get it on any host.</p>
      <Command text={`longwire artifact get ${quote(artifact.name)} --task ${quote(artifact.task)}`} />
    </Empty>
  );
}

function DeleteDialog({ artifact: { name, task } }: { artifact: ArtifactView }) {
  async function remove() {
    const { hint } = await run("artifact_delete", { name, task });
    toast(`Deleted ${name}. ${hint ?? ""}`.trim());
  }
  return (
    <FormDialog title={`Delete ${name}?`} action="Delete" isDestructive onSubmit={remove}>
      <p>It goes from every host, for good. Review notes on it stay.</p>
    </FormDialog>
  );
}
