// The files of a draft.

import { Paperclip, X } from "lucide-preact";
import { Progress } from "../output/Progress";
import { Icon } from "../ui/parts";
import { visible } from "../ui/text";
import { attach, draftOf, editDraft } from "./drafts";

export function AttachButton({ id }: { id: string }) {
  function pick() {
    const picker = document.createElement("input");
    picker.type = "file";
    picker.multiple = true;
    picker.onchange = () => attach(id, [...(picker.files ?? [])]);
    picker.click();
  }
  return (
    <button
      type="button"
      class="composer-attach"
      aria-label="Attach files"
      title="Attach files"
      onClick={pick}
    >
      <Icon of={Paperclip} size={14} />
    </button>
  );
}

export function Files({ id }: { id: string }) {
  const { files, attached, uploaded, sending } = draftOf(id).value;
  const all = [...attached, ...files];
  if (all.length === 0) return null;

  function remove(gone: string | File) {
    const others = (each: string | File) => each !== gone;
    editDraft(id, { attached: attached.filter(others), files: files.filter(others) });
  }

  return (
    <div class="composer-files">
      {all.map((each) => {
        const name = visible(typeof each === "string" ? each : each.name);
        return (
          <span key={each} class="chip" data-tone="accent">
            <span class="clip">{name}</span>
            <button
              type="button"
              aria-label={`Remove ${name}`}
              disabled={sending}
              onClick={() => remove(each)}
            >
              <Icon of={X} size={12} />
            </button>
          </span>
        );
      })}
      {uploaded !== null && <Progress label="Upload" share={uploaded} />}
    </div>
  );
}
