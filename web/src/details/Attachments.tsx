// The files attached to a message. An image is shown in place, once it has been scrolled to.

import { FileX } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { AttachmentName } from "../api/generated";
import { MAX_ARTIFACT_SHOWN } from "../api/generated";
import { inlineImages } from "../api/live";
import { sortOf, useArtifacts } from "../output/artifacts";
import { Download } from "../output/Download";
import { Picture } from "../output/Picture";
import { showArtifact } from "../output/place";
import { Icon } from "../ui/parts";
import { sizeOf } from "../ui/text";

export function Attachments({ named }: { named: AttachmentName[] }) {
  return (
    <fieldset class="attachments" aria-label="Attachments">
      {named.map((each) => (
        <Attachment key={`${each.task}/${each.name}`} {...each} />
      ))}
    </fieldset>
  );
}

function Attachment({ task, name }: AttachmentName) {
  const { value: artifacts } = useArtifacts(task);
  const artifact = artifacts?.find((each) => each.name === name);
  const [element, isSeen] = useSeen();
  const sort = artifact && sortOf(artifact);
  const isPicture = artifact && sort?.word === "Image" && artifact.size <= MAX_ARTIFACT_SHOWN;
  return (
    <div ref={element} class="attachment">
      {isPicture && isSeen && inlineImages.value && <Picture artifact={artifact} />}
      <div class="attachment-line" data-tone={sort?.tone}>
        <Icon of={sort?.icon ?? FileX} size={14} />
        {artifact ? (
          <>
            <button
              type="button"
              class="link clip"
              title="Open in Output"
              onClick={() => showArtifact(task, name)}
            >
              {name}
            </button>
            <span class="faint">{sizeOf(artifact.size)}</span>
            <Download artifact={artifact} />
          </>
        ) : (
          <>
            <span class="clip">{name}</span>
            {artifacts && <span class="faint">not in the Output</span>}
          </>
        )}
      </div>
    </div>
  );
}

function useSeen() {
  const element = useRef<HTMLDivElement>(null);
  const [isSeen, setIsSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && setIsSeen(true));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, isSeen] as const;
}
