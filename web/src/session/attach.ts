// Joins xterm.js to an agent's terminal. It is loaded only when one is opened.

import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { TerminalFrame } from "../api/generated";
import { openSocket } from "../api/link";
import { allowXtermStyles } from "./policy";
import { isFocusReport, silenceAnswers } from "./queries";

/** A watcher with this window is told the agent's size before each picture. */
const ANY_SIZE = "9999";
const LARGEST_SIDE = 1000;
const FONT_SIZE = 13;
const SMALLEST_FONT_SIZE = 10;

export interface Attachment {
  type(keys: string): void;
  close(): void;
}

interface Options {
  /** Whoever types gives the agent's terminal their own size. A watcher takes the agent's. */
  types: boolean;
  speaks: boolean;
  onAttached(): void;
  onEnded(why: string): void;
  onLeave(): void;
}

export function attach(parent: HTMLElement, agent: string, options: Options): Attachment {
  const { types } = options;
  const style = getComputedStyle(parent);
  const terminal = new Terminal({
    disableStdin: true,
    screenReaderMode: options.speaks,
    fontFamily: style.getPropertyValue("--font-mono"),
    fontSize: FONT_SIZE,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    theme: { background: style.getPropertyValue("--well"), foreground: style.getPropertyValue("--ink") },
    windowOptions: { setWinSizeChars: true },
  });
  const fitter = new FitAddon();
  terminal.loadAddon(fitter);
  silenceAnswers(terminal);
  allowXtermStyles();
  terminal.open(parent);
  fitter.fit();

  const size: Record<string, string> = types
    ? { cols: `${terminal.cols}`, rows: `${terminal.rows}` }
    : { cols: ANY_SIZE, rows: ANY_SIZE, read_only: "1" };
  const socket = openSocket(`/api/terminal/${agent}`, size);
  const send = (data: string | Uint8Array<ArrayBuffer>) =>
    socket.readyState === WebSocket.OPEN && socket.send(data);
  // By the clock, the agent's daemon tells keys that were held up on their way.
  const sendClock = () => send(JSON.stringify({ clock: performance.now() / 1000 }));
  const sendKeys = (keys: Uint8Array<ArrayBuffer>) => {
    sendClock();
    send(keys);
  };
  let why = "The connection to the terminal was lost.";
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== "string") return terminal.write(new Uint8Array(data));
    const said: TerminalFrame = JSON.parse(data);
    if ("error" in said) why = said.error.message;
    if ("result" in said) why = "The terminal has closed.";
    if (!("attached" in said)) return;
    terminal.options.disableStdin = !types;
    if (types) terminal.focus();
    sendClock();
    options.onAttached();
  };
  socket.onclose = () => {
    terminal.options.disableStdin = true;
    options.onEnded(why);
  };

  terminal.onData((keys) => isFocusReport(keys) || sendKeys(new TextEncoder().encode(keys)));
  terminal.onBinary((bytes) => sendKeys(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  terminal.attachCustomKeyEventHandler((event) => {
    if (!types) return false;
    if (event.key !== "F6" && !(event.ctrlKey && event.key === "\\")) return true;
    event.preventDefault();
    options.onLeave();
    return false;
  });

  const adapt = types ? () => fitter.fit() : () => shrinkToFit(terminal, parent);
  if (types) terminal.onResize(({ cols, rows }) => send(JSON.stringify({ resize: [cols, rows] })));
  terminal.parser.registerCsiHandler({ final: "t" }, ([request, rows, cols]) => {
    if (request === 8 && !types && typeof rows === "number" && typeof cols === "number") {
      terminal.resize(Math.min(cols, LARGEST_SIDE), Math.min(rows, LARGEST_SIDE));
      adapt();
    }
    return true;
  });
  const resizes = new ResizeObserver(adapt);
  resizes.observe(parent, { box: "border-box" });

  return {
    type: (keys) => terminal.input(keys),
    close() {
      socket.onmessage = socket.onclose = null;
      // Closing one that is still opening would be logged as an error.
      if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
      else socket.close();
      resizes.disconnect();
      terminal.dispose();
    },
  };
}

/** Makes the letters smaller until the agent's whole screen shows. If that is too small to read, it scrolls. */
function shrinkToFit(terminal: Terminal, parent: HTMLElement): void {
  const screen = parent.querySelector<HTMLElement>(".xterm-screen");
  if (!screen?.offsetWidth) return;
  const margin = 2 * Number.parseFloat(getComputedStyle(parent).paddingLeft);
  const scale = Math.min(
    (parent.offsetWidth - margin) / screen.offsetWidth,
    (parent.offsetHeight - margin) / screen.offsetHeight,
  );
  const fitting = Math.floor((terminal.options.fontSize ?? FONT_SIZE) * scale * 2) / 2;
  terminal.options.fontSize = Math.max(SMALLEST_FONT_SIZE, Math.min(FONT_SIZE, fitting));
}
