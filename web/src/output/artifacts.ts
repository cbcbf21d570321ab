// Artifacts as the daemon describes them, and the operations on them.

import { computed } from "@preact/signals";
import { File, FileDiff, FileImage, FileText, FileType, type LucideIcon } from "lucide-preact";
import { run } from "../api/operations";
import type { Party } from "../api/types";
import { connections, hosts, revisions, useReading } from "../state";
import type { Tone } from "../ui/status";
import { nameOf } from "../ui/text";

export interface Artifact {
  name: string;
  task: string;
  type: string;
  size: number;
  sha256: string;
  host: string;
  at_relay: boolean;
  published_by: Party;
  published_at: string;
  /** In a shared Task, the other person, if it is theirs. */
  other_users: string[];
}

export interface Content extends Artifact {
  text: string | null;
  next_offset: number | null;
  base64?: string;
}

type Named = Pick<Artifact, "name" | "task">;

declare module "../api/operations" {
  interface Operations {
    artifact_list: [{ task: string }, Artifact[]];
    artifact_show: [Named & { offset?: number; bytes?: number; image?: true }, Content];
    artifact_write: [Named, Artifact];
    artifact_delete: [Named, Artifact];
  }
}

/** As in shared/limits.py. */
export const MAX_ARTIFACT = 2 ** 30;
export const MAX_ARTIFACT_SHOWN = 8 * 2 ** 20;
export const MAX_ATTACHMENTS = 20;

export function publisherOf({ published_by: party, other_users: [user] }: Artifact): string {
  if (!user) return nameOf(party);
  return party.kind === "person" ? user : `${user}'s ${nameOf(party)}`;
}

export interface Sort {
  word: "Text" | "Markdown" | "Diff" | "Image" | "File";
  icon: LucideIcon;
  tone: Tone;
}

export function sortOf({ type }: Artifact): Sort {
  if (type.startsWith("image/")) return { word: "Image", icon: FileImage, tone: "violet" };
  if (type === "text/x-diff") return { word: "Diff", icon: FileDiff, tone: "green" };
  if (type === "text/markdown") return { word: "Markdown", icon: FileType, tone: "blue" };
  if (type === "text/plain") return { word: "Text", icon: FileText, tone: "amber" };
  return { word: "File", icon: File, tone: "grey" };
}

/** A revoked host's artifacts go with it, though no table changes. */
const revoked = computed(() => [...hosts.value.values()].filter((host) => host.state === "revoked").length);
const asked = new Map<string, Promise<Artifact[]>>();

/** Oldest first. Many messages may want one Task's at once, and they share a request. */
export function useArtifacts(task: string) {
  function ask(): Promise<Artifact[]> {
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
