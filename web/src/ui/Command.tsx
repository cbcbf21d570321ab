// A command to be run in a shell, with a button that copies it.

import { Copy } from "lucide-preact";
import { useRef } from "preact/hooks";
import { IconButton } from "./parts";
import { toast } from "./Toasts";

export function Command({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      if (code.current) getSelection()?.selectAllChildren(code.current);
      toast("This browser doesn't let the page copy. The command is selected, for you to copy.", "problem");
    }
  }

  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <IconButton icon={Copy} label="Copy the command" onClick={copy} />
    </div>
  );
}
