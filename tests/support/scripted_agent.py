"""A stand-in for a coding agent, with the faults that real ones have. Run it with --help.

Each submitted prompt goes into the log as {"text", "time"}. Anything else worth knowing, such as
how a dialog was answered, goes into LOG.events as {"event", "time", ...}.
"""

import argparse
import codecs
import json
import os
import re
import select
import signal
import subprocess
import time
import tty

# The settings of a kind that reads the screen which --box draws.
BOX_KIND = {
    "clear_keys": ["ctrl+u"],
    "box": {"above": "─{8}", "first": "❯( |$)", "rest": "  |$", "below": "─{8}"},
    "events": {"Prompt": "prompt", "Tool": "tool", "Blocked": "blocked", "Stop": "stop"},
    "rules": [
        {
            "name": "approval",
            "status": "blocked",
            "dialog": "approval",
            "text": "^Allow this",
            "box": False,
            "approve": ["y"],
            "deny": ["n"],
        },
        {"name": "spinner", "status": "working", "text": "^esc to interrupt"},
        {"name": "prompt", "status": "idle", "box": True},
    ],
}
PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--log", required=True)
    add("--no-paste", action="store_true", help="leave bracketed paste off")
    add("--canonical", action="store_true", help="read whole lines, as a shell script does")
    add("--no-echo", action="store_true")
    add("--box", action="store_true", help="draw a full screen with an input box; see BOX_KIND")
    add("--reply", metavar="TEXT", help="run the `longwire reply ID` in a prompt with this text")
    add("--busy-while", metavar="PATH", help="keep printing while this file exists")
    add("--busy-after-prompt", action="store_true", help="create that file at the first prompt")
    add("--run", action="store_true", help="give a shell each line of a prompt that starts with `run: `")
    add("--frozen-while", metavar="PATH", help="read nothing while this file exists")
    add(
        "--dialog-while", metavar="PATH", help="ask for approval when this file appears; an answer removes it"
    )
    add("--dialog-on-paste", choices=["keep", "lose"], help="ask after the first paste; what becomes of it")
    add(
        "--burst", type=float, default=0, metavar="SECONDS", help="an Enter this soon after text is a newline"
    )
    add("--swallow-enters", type=int, default=0, metavar="N", help="ignore each prompt's first N Enters")
    add("--lose-pastes", type=int, default=0, metavar="N", help="ignore the first N pastes")
    add("--placeholder", action="store_true", help="show changing dim text in the empty box")
    add("--exit-after", type=int, metavar="N", help="exit with status 7 after N prompts")
    return parser.parse_args()


def exists(path):
    return bool(path) and os.path.exists(path)


def write(text):
    data = text.replace("\n", "\r\n").encode()
    while data:
        data = data[os.write(1, data) :]


class Agent:
    def __init__(self, options):
        self.options = options
        self.draft = self.unparsed = self.picture = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.paste = None
        self.asking = self.busy = self.frozen = False
        self.prompts = self.swallowed = 0
        self.last_text = 0.0

    def record(self, suffix="", **fields):
        with open(self.options.log + suffix, "a") as log:
            log.write(json.dumps(fields | {"time": time.time()}) + "\n")

    def run(self):
        options = self.options
        if not options.canonical:
            tty.setraw(0)
        signal.signal(signal.SIGWINCH, self.on_resize)
        write("" if options.no_paste or options.canonical else "\x1b[?2004h")
        self.print("ready\n> ")
        polls = options.busy_while or options.frozen_while or options.dialog_while or options.box
        while True:
            self.follow_files()
            self.draw()
            if select.select([] if self.frozen else [0], [], [], 0.02 if polls else None)[0]:
                if exists(options.frozen_while):
                    continue
                if not self.read():
                    return

    def read(self):
        data = os.read(0, 65536)
        self.feed(self.decoder.decode(data))
        return bool(data)

    def on_resize(self, *_):
        self.picture = ""
        self.record(".events", event="resize", size=list(os.get_terminal_size(0)))

    def follow_files(self):
        self.frozen = exists(self.options.frozen_while)
        was_busy, self.busy = self.busy, exists(self.options.busy_while)
        if self.busy or was_busy:
            self.print("working\n" if self.busy else "> ")
        if exists(self.options.dialog_while) and not self.asking:
            self.ask()

    def print(self, text):
        if not self.options.box:
            write(text)

    def echo(self, text):
        if not (self.options.no_echo or self.options.canonical):
            self.print(text)

    def draw(self):
        if not self.options.box:
            return
        if self.asking:
            picture = f"Allow this command? ({self.prompts} prompts so far)\n  y: yes   n: no"
        else:
            lines = self.draft.split("\n")
            folded = len(lines) > 5 or len(self.draft) > 300
            text = f"[Pasted text +{len(lines)} lines]" if folded else self.draft
            rows = [line[at : at + 60] for line in text.split("\n") for at in range(0, len(line) or 1, 60)]
            hint = f"\x1b[2mTry idea {int(time.time() * 10)}\x1b[0m" if self.options.placeholder else ""
            box = "❯ " + "\n  ".join(rows) + "\x1b7" + ("" if text else hint)
            footer = "esc to interrupt" if self.busy else ""
            picture = f"{self.prompts} prompts\n{'─' * 70}\n{box}\n{'─' * 70}\n{footer}\x1b8"
        if picture != self.picture:
            self.picture = picture
            write(f"\x1b[H\x1b[2J{picture}")

    def feed(self, text):
        rest = self.unparsed + text
        while rest:
            if self.paste is not None:
                if PASTE_END not in rest:
                    break
                pasted, _, rest = rest.partition(PASTE_END)
                self.paste = None
                self.on_paste(pasted)
            elif rest.startswith(PASTE_START):
                self.paste, rest = True, rest.removeprefix(PASTE_START)
            elif len(rest) > 1 and PASTE_START.startswith(rest):
                break
            else:
                key = re.match(r"\x1b\[[0-?]*[@-~]|.", rest, re.DOTALL)[0]
                rest = rest[len(key) :]
                self.on_key(key)
        self.unparsed = rest

    def on_paste(self, text):
        options = self.options
        if self.asking:
            self.record(".events", event="pasted into dialog")
        elif options.lose_pastes:
            options.lose_pastes -= 1
        elif options.dialog_on_paste:
            self.draft += text if options.dialog_on_paste == "keep" else ""
            options.dialog_on_paste = None
            self.ask()
        else:
            self.add(text)

    def on_key(self, key):
        if self.asking:
            if key in ("y", "n", "\r", "\n"):
                self.answer(key)
        elif key == "\r" or (key == "\n" and self.options.canonical):
            self.on_enter()
        elif key in ("\x03", "\x15"):
            self.draft = ""
            self.echo("\n> ")
        elif key == "\x7f":
            self.draft = self.draft[:-1]
            self.echo("\b \b")
        elif key == "\x1b" and self.busy:
            os.unlink(self.options.busy_while)
        elif key[0] >= " " or key in ("\n", "\t"):
            self.add(key)
        else:
            self.record(".events", event="key", key=key)

    def add(self, text):
        self.draft += text
        self.last_text = time.monotonic()
        self.echo(text)

    def ask(self):
        self.asking = True
        self.print("\nRun this command? [y/n] ")

    def answer(self, key):
        self.asking = False
        if exists(self.options.dialog_while):
            os.unlink(self.options.dialog_while)
        self.record(".events", event="denied" if key == "n" else "approved", key=key)
        self.print(f"\n> {self.draft}")

    def on_enter(self):
        if time.monotonic() - self.last_text < self.options.burst:
            self.add("\n")
        elif self.swallowed < self.options.swallow_enters:
            self.swallowed += 1
            self.record(".events", event="swallowed")
        else:
            self.submit()

    def submit(self):
        text, self.draft, self.swallowed = self.draft, "", 0
        if self.options.busy_after_prompt and not self.prompts:
            open(self.options.busy_while, "w").close()
        self.record(text=text)
        self.prompts += 1
        if self.prompts == self.options.exit_after:
            raise SystemExit(7)
        self.print(f"\ntook prompt {self.prompts}\n")
        self.draw()
        if self.options.reply is not None:
            for message in dict.fromkeys(re.findall(r"longwire reply ([\w-]+)", text)):
                command = ["longwire", "reply", message, self.options.reply]
                done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
                self.record(".events", event="replied", status=done.returncode, error=done.stderr)
        for line in re.findall(r"^run: (.*)", text, re.MULTILINE) if self.options.run else ():
            subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.print("> ")


if __name__ == "__main__":
    Agent(parse_options()).run()
