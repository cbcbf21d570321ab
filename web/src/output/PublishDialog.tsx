// Publishing files, or a text, to the Task's Output.

import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ArtifactView } from "../api/generated";
import { type Answer, run } from "../api/operations";
import { recall, remember, task } from "../state";
import { type Fields, FormDialog } from "../ui/Modal";
import { Field, Note, VERBATIM } from "../ui/parts";
import { toast } from "../ui/Toasts";
import { useArtifacts } from "./artifacts";
import { Progress } from "./Progress";
import { choose } from "./place";
import { checkSize, upload } from "./transfer";

const NAME_RULE = "As for a file, in any script.";
const DRAFT = "publish.1";

export function PublishDialog({ given = [] }: { given?: File[] }) {
  const within = useMemo(() => task.peek(), []);
  const closing = useMemo(() => new AbortController(), []);
  const picker = useRef<HTMLInputElement>(null);
  const [isText, setIsText] = useState(false);
  const [files, setFiles] = useState(given);
  const [name, setName] = useState("");
  const [text, setText] = useState(() => recall(DRAFT, "sessionStorage") ?? "");
  const progress = useSignal<number | null>(null);
  const isOne = isText || files.length <= 1;
  const names = isOne && name.trim() ? [name.trim()] : isText ? [] : files.map((file) => file.name);
  const taken = new Set(useArtifacts(within).value?.map((each) => each.name));
  const replaced = names.filter((each) => taken.has(each.normalize()));

  useEffect(() => () => closing.abort(new Error("The upload was stopped.")), []);
  useLayoutEffect(() => {
    const chosen = new DataTransfer();
    for (const file of files) chosen.items.add(file);
    if (picker.current) picker.current.files = chosen.files;
  }, [isText]);

  function edit(typed: string) {
    setText(typed);
    remember(DRAFT, typed || null, "sessionStorage");
  }

  function tell({ result, hint }: Answer<ArtifactView>) {
    choose(result.name, within);
    toast(`Published ${result.name}. ${hint ?? ""}`);
  }

  async function publish(field: Fields) {
    if (isText) {
      tell(await run("artifact_write", { name: field("name"), task: within }, text));
      return edit("");
    }
    files.forEach(checkSize);
    const twice = names.find((each, index) => names.indexOf(each) < index);
    if (twice)
      throw new Error(`Two of these files are called ${twice}. Publish each by itself, with a name.`);
    try {
      for (const [done, file] of files.entries()) {
        const onProgress = (share: number) => {
          progress.value = (done + share) / files.length;
        };
        // The daemon replaces only a name that it is given, so only what the dialog has warned of.
        const name = field("name") || (replaced.includes(file.name) ? file.name : "");
        tell(await upload(file, { task: within, name }, { onProgress, signal: closing.signal }));
      }
    } finally {
      progress.value = null;
    }
  }

  return (
    <FormDialog title={`Publish to ${within}`} action="Publish" onSubmit={publish}>
      <fieldset class="segments publish-sort" aria-label="What to publish">
        <button type="button" aria-pressed={!isText} onClick={() => setIsText(false)}>
          Files
        </button>
        <button type="button" aria-pressed={isText} onClick={() => setIsText(true)}>
          Text
        </button>
      </fieldset>
      {isText ? (
        <Field key="text" label="Text">
          {(control) => (
            <textarea
              {...control}
              rows={8}
              required
              value={text}
              onInput={(e) => edit(e.currentTarget.value)}
            />
          )}
        </Field>
      ) : (
        <Field key="files" label="Files" hint="Up to 1 GiB each. You can also drop them on the Output view.">
          {(control) => (
            <input
              {...control}
              ref={picker}
              type="file"
              multiple
              required
              onChange={(event) => setFiles([...(event.currentTarget.files ?? [])])}
            />
          )}
        </Field>
      )}
      {isOne && (
        <Field
          label="Name"
          hint={`${NAME_RULE} ${isText ? "End it in .md for Markdown." : "By default the file's."}`}
        >
          {(control) => (
            <input
              {...control}
              name="name"
              required={isText}
              placeholder={isText ? "notes.md" : files[0]?.name}
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
              {...VERBATIM}
            />
          )}
        </Field>
      )}
      {progress.value !== null ? (
        <Progress label="Upload" share={progress.value} />
      ) : (
        replaced.length > 0 && <Note tone="amber">This replaces {replaced.join(", ")}.</Note>
      )}
    </FormDialog>
  );
}
