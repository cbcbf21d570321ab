// The line of a body that names its attachments, as host_agent/base/enclosures.py writes it.

const LINE =
  /^Attached: (#(?:[\w.-]|[^\p{ASCII}\s])+ ){1,20}\(longwire artifact get NAME --task [\w-]{1,32}\)$/mu;
/** Only a body's start is searched, so a longer one has the line first. */
const LONG_BODY = 32 * 1024;

export function withLine(text: string, task: string, names: string[]): string {
  if (names.length === 0) return text;
  const line = `Attached: ${names.map((name) => `#${name} `).join("")}(longwire artifact get NAME --task ${task})`;
  if (!text.trim()) return line;
  return new Blob([text]).size < LONG_BODY ? `${text}\n\n${line}` : `${line}\n\n${text}`;
}

/** For showing a body beside its attachments. */
export const withoutLine = (body: string): string => body.replace(LINE, "").trim();
