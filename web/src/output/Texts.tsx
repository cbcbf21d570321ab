// An artifact's text, as it is or as a Markdown document.

import { useState } from "preact/hooks";
import type { ArtifactView } from "../api/generated";
import { useReading } from "../state";
import { sizeOf, visible } from "../ui/text";
import { contentOf } from "./artifacts";
import { Pending } from "./Pending";

/** In bytes. */
export const TEXT_PAGE = 256 * 1024;

const pageOf = (artifact: ArtifactView, offset: number) => contentOf(artifact, { offset, bytes: TEXT_PAGE });

export function Source({ artifact }: { artifact: ArtifactView }) {
  const [offsets, setOffsets] = useState([0]);
  return (
    <div class="artifact-text source">
      {offsets.map((offset, at) => (
        <Page
          key={offset}
          artifact={artifact}
          offset={offset}
          onMore={at === offsets.length - 1 ? (next) => setOffsets([...offsets, next]) : undefined}
        />
      ))}
    </div>
  );
}

function Page(props: { artifact: ArtifactView; offset: number; onMore?: (offset: number) => void }) {
  const { artifact, offset, onMore } = props;
  const reading = useReading(() => pageOf(artifact, offset), []);
  if (!reading.value) return <Pending reading={reading} />;
  const { text, next_offset: next } = reading.value;
  return (
    <>
      <code>{visible(text ?? "")}</code>
      {next !== null && onMore && (
        <button type="button" class="button" onClick={() => onMore(next)}>
          Show more ({sizeOf(artifact.size - next)} left)
        </button>
      )}
    </>
  );
}

export function Document({ artifact }: { artifact: ArtifactView }) {
  const reading = useReading(
    async () => {
      const [{ text }, { elementsOf }] = await Promise.all([pageOf(artifact, 0), import("./markdown")]);
      return elementsOf(text ?? "");
    },
    [],
    [artifact.sha256],
  );
  return reading.value ? (
    <div class="artifact-text markdown">{reading.value}</div>
  ) : (
    <Pending reading={reading} />
  );
}
