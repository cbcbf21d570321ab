// Moving a file of any size between the browser and the daemon, with progress.

import { type ArtifactView, type DownloadFrame, type ErrorFrame, MAX_ARTIFACT } from "../api/generated";
import { authorization, openSocket } from "../api/link";
import { type Answer, Refusal } from "../api/operations";

export interface TransferOptions {
  /** From 0 to 1. */
  onProgress: (share: number) => void;
  signal?: AbortSignal;
}

export function checkSize(file: File): void {
  if (file.size > MAX_ARTIFACT) {
    throw new Refusal("too_large", `${file.name} is over 1 GiB. Compress it, or split it.`);
  }
}

/** With `attach`, the daemon gives it a name that replaces no other artifact. */
export async function upload(
  file: File,
  to: { task: string; name?: string; attach?: "1" },
  { onProgress, signal }: TransferOptions,
): Promise<Answer<ArtifactView>> {
  checkSize(file);
  // `fetch` doesn't tell how much it has sent.
  const request = new XMLHttpRequest();
  request.open("POST", `/api/upload?${new URLSearchParams({ file: file.name, ...to })}`);
  request.setRequestHeader("Authorization", authorization.Authorization);
  request.responseType = "json";
  request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
  signal?.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  signal?.throwIfAborted();
  const answer: Answer<ArtifactView> | ErrorFrame | null = request.response;
  if (answer && "error" in answer) throw new Refusal(answer.error.code, answer.error.message);
  if (answer) return answer;
  throw new Error(`${file.name} couldn't be read, or the daemon didn't answer. Try again.`);
}

/** The daemon first gets all of it and checks its hash, which is the first half of the progress. */
export function download(
  { name, task }: ArtifactView,
  { onProgress, signal }: TransferOptions,
): Promise<Blob> {
  const socket = openSocket("/api/download", { name, task });
  const parts: Blob[] = [];
  let [received, size] = [0, 1];
  signal?.addEventListener("abort", () => socket.close());
  return new Promise((resolve, reject) => {
    socket.onmessage = ({ data }: MessageEvent<Blob | string>) => {
      if (data instanceof Blob) {
        parts.push(data);
        received += data.size;
        return onProgress((1 + received / size) / 2);
      }
      const frame: DownloadFrame = JSON.parse(data);
      // The blob is of no type that a browser would show, whatever is done with its address.
      if ("result" in frame) resolve(new Blob(parts, { type: "application/octet-stream" }));
      else if ("error" in frame) reject(new Refusal(frame.error.code, frame.error.message));
      else if (frame.progress) {
        size = frame.progress[1] || 1;
        onProgress(frame.progress[0] / size / 2);
      }
    };
    socket.onclose = () => reject(new Error(`The download of ${name} was cut off. Try again.`));
  });
}
