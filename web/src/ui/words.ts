// A typed command as the words of one program. No shell runs it, so what only a shell could do is refused.

import { split } from "shlex";

/** An escape, a quotation, or any other character. */
const PIECE = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|./gs;
const SHELLS_OWN = /[\n|&;<>()`$*?[]|(?<=^|\s)[#~]|(?<=[=:])~|\{(?=[^\s}]*(?:,|\.\.)[^\s}]*\})|^\w+=/;
/** Between double quotes a shell drops the backslash from these, and shlex doesn't. */
const ESCAPED = /\\([$`])|\\./gs;

export const FOR_A_SHELL = "bash -eo pipefail -c '…'";

export function wordsOf(typed: string): string[] {
  const pieces = typed.replaceAll("\r\n", "\n").trim().match(PIECE) ?? [];
  const found = SHELLS_OWN.exec(pieces.map(unquotedPart).join(""))?.[0];
  if (found) {
    throw new Error(
      `No shell runs this, so ${found === "\n" ? "its second line" : found} wouldn't work as in one. ` +
        `Put it in single quotes if it is plain text, or write ${FOR_A_SHELL}, which stops at a failure.`,
    );
  }
  const unescaped = (piece: string) => piece.replace(ESCAPED, (whole, sign) => sign ?? whole);
  try {
    return split(pieces.map((piece) => (piece[0] === '"' ? unescaped(piece) : piece)).join(""));
  } catch {
    throw new Error("A quote is not closed, or a backslash ends the text. Complete it.");
  }
}

/** What a shell would still look at. A % stands for text that it wouldn't. */
function unquotedPart(piece: string): string {
  if (piece.length === 1) return piece;
  if (piece === "\\\n") return "";
  return (piece[0] === '"' && /[$`]/.exec(piece.replace(/\\./gs, ""))?.[0]) || "%";
}
