// Saving an artifact as a file. A download goes on when the person looks elsewhere.

import { signal } from "@preact/signals";
import { Download as Arrow, X } from "lucide-preact";
import type { ArtifactView } from "../api/generated";
import { describe } from "../api/operations";
import { Icon } from "../ui/parts";
import { announce, toast } from "../ui/Toasts";
import { Progress } from "./Progress";
import { download } from "./transfer";

const SAVING_MS = 60_000;

const running = signal<Record<string, { share: number; stop: () => void } | undefined>>({});
const keyOf = ({ task, name }: ArtifactView) => `${task}/${name}`;

async function save(artifact: ArtifactView): Promise<void> {
  const control = new AbortController();
  const show = (share?: number) => {
    const state = share === undefined ? undefined : { share, stop: () => control.abort() };
    running.value = { ...running.value, [keyOf(artifact)]: state };
  };
  show(0);
  try {
    const content = await download(artifact, { onProgress: show, signal: control.signal });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(content);
    link.download = artifact.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), SAVING_MS);
    announce(`Downloaded ${artifact.name}.`);
  } catch (error) {
    if (!control.signal.aborted) toast(describe(error), "problem");
  } finally {
    show();
  }
}

export function Download({ artifact }: { artifact: ArtifactView }) {
  const now = running.value[keyOf(artifact)];
  const label = `${now ? "Stop downloading" : "Download"} ${artifact.name}`;
  return (
    <span class="download">
      {now && <Progress label={`Download of ${artifact.name}`} share={now.share} />}
      <button
        type="button"
        class="button quiet square"
        aria-label={label}
        title={label}
        onClick={now?.stop ?? (() => save(artifact))}
      >
        <Icon of={now ? X : Arrow} size={16} />
      </button>
    </span>
  );
}
