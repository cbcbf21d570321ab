// Reading a Task's artifacts, and the words and icons for them.

import { computed } from "@preact/signals";
import { File, FileDiff, FileImage, FileText, FileType, type LucideIcon } from "lucide-preact";
import type { ArtifactPage, ArtifactView } from "../api/generated";
import { type Args, run } from "../api/operations";
import { connections, hosts, revisions, useReading } from "../state";
import type { Tone } from "../ui/status";
import { nameOf } from "../ui/text";

/** Part of an artifact's content. The page never waits for one, so it is there or the call is refused. */
export async function contentOf(
  { name, task }: ArtifactView,
  part: Pick<Args<"artifact_show">, "offset" | "bytes" | "image">,
): Promise<ArtifactPage> {
  const { result } = await run("artifact_show", { name, task, ...part });
  if ("waiting" in result) throw new Error(`${name} has not been published yet.`);
  return result;
}

export function publisherOf({ published_by: party, other_users: [user] }: ArtifactView): string {
  if (!user) return nameOf(party);
  return party.kind === "person" ? user : `${user}'s ${nameOf(party)}`;
}

export interface Sort {
  word: "Text" | "Markdown" | "Diff" | "Image" | "File";
  icon: LucideIcon;
  tone: Tone;
}

export function sortOf({ type }: ArtifactView): Sort {
  if (type.startsWith("image/")) return { word: "Image", icon: FileImage, tone: "violet" };
  if (type === "text/x-diff") return { word: "Diff", icon: FileDiff, tone: "green" };
  if (type === "text/markdown") return { word: "Markdown", icon: FileType, tone: "blue" };
  if (type === "text/plain") return { word: "Text", icon: FileText, tone: "amber" };
  return { word: "File", icon: File, tone: "grey" };
}

/** A revoked host's artifacts go with it, though no table changes. */
const revoked = computed(() => [...hosts.value.values()].filter((host) => host.state === "revoked").length);
const asked = new Map<string, Promise<ArtifactView[]>>();

/** A Task's artifacts, oldest first. Many messages may want them at once, and so share a request. */
export function useArtifacts(task: string) {
  function ask(): Promise<ArtifactView[]> {
    const key = [task, connections.peek(), revisions.peek().get("artifact"), revoked.peek()].join();
    const answer =
      asked.get(key) ??
      run("artifact_list", { task })
        .then(({ result }) => result)
        .finally(() => asked.delete(key));
    asked.set(key, answer);
    return answer;
  }
  return useReading(ask, ["artifact"], [task, revoked.value]);
}
