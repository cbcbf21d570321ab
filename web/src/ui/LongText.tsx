// Text of any length, a piece at a time: a body may be 16 MB.

import { useState } from "preact/hooks";
import { digits, visible } from "./text";

const PIECE = 50_000;

export function LongText({ text, first = PIECE }: { text: string; first?: number }) {
  const [shown, setShown] = useState(first);
  const left = text.length - shown;
  return (
    <div class="long-text">
      <p class="prose">{visible(text.slice(0, shown))}</p>
      {left > 0 && (
        <button type="button" class="link" onClick={() => setShown(shown + PIECE)}>
          Show more ({digits(left)} characters left)
        </button>
      )}
    </div>
  );
}
