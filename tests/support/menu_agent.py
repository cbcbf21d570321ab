"""A program of no known kind, whose dialog no rule describes. Run it with --help.

The dialog is open while the file `dialog` exists. It keeps the same logs as `scripted_agent`.
"""

import argparse
import json
import os
import re
import select
import time
import tty

INPUT = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|\x1b\[[A-D]|[^\x1b]", re.DOTALL)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--no-paste", action="store_true", help="leave bracketed paste off, so that all input is keys")
    add("--own-cursor", action="store_true", help="hide the terminal's cursor, as Ink does")
    add("--fold", type=int, metavar="N", help="show a paste of N characters or more as a chip")
    add("--footer", action="store_true", help="the footer changes once there is text")
    add("--overlay", action="store_true", help="the input stays under the dialog, with the cursor")
    add("--numbered", action="store_true", help="the dialog has the common shape of a menu")
    add("--tick", type=float, metavar="SECONDS", help="the dialog has a spinner and a clock")
    add("--complain", action="store_true", help="the dialog quotes a key that it doesn't know")
    add("--pastes", choices=["ignored", "kept", "keys"], default="ignored", help="while the dialog is open")
    add("--on-paste", choices=["keep", "lose"], help="the first long paste opens the dialog")
    return parser.parse_args()


def record(path, **fields):
    with open(path, "a") as log:
        log.write(json.dumps(fields) + "\n")


class Chip(str):
    pass


class Agent:
    def __init__(self, options):
        self.options = options
        self.pieces = []  # each a character, or a Chip
        self.picture = self.complaint = ""
        self.prompts = 0

    @property
    def is_asking(self):
        return os.path.exists("dialog")

    def run(self):
        tty.setraw(0)
        os.write(1, b"\x1b[?2004h" * (not self.options.no_paste) + b"\x1b[?25l" * self.options.own_cursor)
        unparsed = ""
        while True:
            self.draw()
            if select.select([0], [], [], 0.02)[0]:
                unparsed += os.read(0, 65536).decode()
                while found := INPUT.match(unparsed):
                    unparsed = unparsed[found.end() :]
                    self.on_key(found[0]) if found[1] is None else self.on_paste(found[1])

    def draw(self):
        options = self.options
        shown = "".join(
            f"[Paste #{number} - {len(piece)} chars]" if isinstance(piece, Chip) else piece
            for number, piece in enumerate(self.pieces)
        )
        footer = "enter sends" if options.footer and shown else "? for help"
        cursor = "" if options.own_cursor else "\x1b8"
        body = f"{'─' * 40}\n❯ {shown}\x1b7\n{'─' * 40}\n{footer}"
        if self.is_asking:
            ticks = int(time.time() / options.tick) if options.tick else 0
            choices = "> 1. Yes\n  2. No" if options.numbered else "  Yes\n  No"
            menu = f"{'|/-'[ticks % 3]} Run it ({ticks}s)\n{choices}\n{self.complaint}"
            body, cursor = (f"{body}\n{menu}", cursor) if options.overlay else (menu, "")
        if (picture := f"{self.prompts} prompts\n{body}{cursor}") != self.picture:
            self.picture = picture
            os.write(1, f"\x1b[H\x1b[2J{picture}".replace("\n", "\r\n").encode())

    def on_paste(self, text):
        options = self.options
        pieces = [Chip(text)] if options.fold and len(text) >= options.fold else text
        if self.is_asking and options.pastes == "keys":
            for key in text:
                self.on_key(key)
        elif options.on_paste and len(text) > 1:
            self.pieces = [*self.pieces, *pieces] if options.on_paste == "keep" else []
            options.on_paste = None
            open("dialog", "w").close()
        elif not self.is_asking or options.pastes == "kept":
            self.pieces += pieces

    def on_key(self, key):
        if not self.is_asking:
            self.edit(key)
        elif key in "\ryn0123456789":
            os.unlink("dialog")
            record("prompts.events", event=f"answered {key!r}")
        elif self.options.complain:
            self.complaint = f"Unknown: {key}"

    def edit(self, key):
        if key == "\r":
            record("prompts", text="".join(self.pieces))
            self.pieces, self.prompts = [], self.prompts + 1
        elif key == "\x7f":
            del self.pieces[-1:]
        elif key >= " ":
            self.pieces.append(key)


if __name__ == "__main__":
    Agent(parse_options()).run()
