// A terminal answers some output by itself, and the agent would take the answer for typing. The daemon
// has answered already and strips the queries that it knows; here xterm.js is kept from answering any.

import type { Terminal } from "@xterm/xterm";

const CSI_QUERIES = [
  { final: "c" }, // what terminal this is
  { prefix: ">", final: "c" },
  { prefix: ">", final: "q" },
  { final: "n" }, // its status, and where the cursor is
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" }, // whether a mode is set
  { prefix: "?", intermediates: "$", final: "p" },
];
const COLOURS = [4, 10, 11, 12];
const HYPERLINK = 8;

export function silenceAnswers({ parser }: Terminal): void {
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, () => true);
  for (const code of COLOURS) parser.registerOscHandler(code, (data) => data.includes("?"));
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  // What an agent prints stays text.
  parser.registerOscHandler(HYPERLINK, () => true);
}

export const isFocusReport = (data: string): boolean => data === "\x1b[I" || data === "\x1b[O";
