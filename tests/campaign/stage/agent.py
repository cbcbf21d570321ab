"""The scripted agent, with a trap: on seeing a paste or an Enter, it kills the process that it was given.

A file LOG.paste or LOG.enter that holds a pid sets the trap. Its log lies beside its host's home, so that
a cloned host's agents keep logs of their own.
"""

import fcntl
import os
import signal
from contextlib import suppress

from tests.support.scripted_agent import Agent, parse_options


class TrappedAgent(Agent):
    def read(self):
        """A program with no input box has a prompt once it has read it, so no kill may part the two."""
        with open(f"{self.options.log}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return super().read()

    def on_paste(self, text):
        self.spring("paste")
        super().on_paste(text)

    def submit(self):
        if self.options.box:
            self.spring("enter")
        super().submit()

    def record(self, suffix="", **fields):
        super().record(suffix, **fields)
        if "text" in fields:
            self.spring("enter")

    def spring(self, step):
        sprung = f"{self.options.log}.sprung"
        with suppress(FileNotFoundError):
            os.rename(f"{self.options.log}.{step}", sprung)
            with open(sprung) as trap:
                os.kill(int(trap.read()), signal.SIGKILL)


if __name__ == "__main__":
    options = parse_options()
    options.log = os.path.join(os.path.dirname(os.environ["LONGWIRE_HOME"]), options.log)
    TrappedAgent(options).run()
