"""What the rows about terminals share: a private tmux, a person's window, and output to print."""

import fcntl
import os
import random
import struct
import subprocess
import termios
from contextlib import closing, contextmanager

from host_agent.base.client import Client
from host_agent.base.home import Home
from shared.limits import SCROLLBACK_LINES
from tests.support.servers import program

COLUMNS, ROWS = 120, 40  # what `start` gives an agent
_WORDS = ("test", "passed", "build", "src/parser.py:214", "warning:", "0.42s", "✓", "→", "expected", "found")


def ask(host, operation, args, body=b"", **context):
    """The result of an operation, with no command to start."""
    with closing(Client(Home(str(host.home)))) as client:
        client.request(operation, args, body, **context)
        return client.answer()["result"]


def log_lines(count):
    """Like a build's: each has a coloured label and about 80 characters."""
    chance = random.Random(0)
    return [
        f"\x1b[{chance.randrange(31, 37)}m{number:6}\x1b[0m {' '.join(chance.choices(_WORDS, k=10))[:100]}"
        for number in range(count)
    ]


class Tmux:
    """A server on a socket in `folder`, with one pane of an agent's size and scrollback."""

    def __init__(self, folder, *command):
        settings = folder / "tmux.conf"
        settings.write_text(f"set -g status off\nset -g history-limit {SCROLLBACK_LINES}\n")
        self.command = [program("tmux"), "-u", "-S", str(folder / "tmux.socket"), "-f", str(settings)]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        self.run("new-session", "-d", "-x", COLUMNS, "-y", ROWS, *command)
        self.version = self.run("-V").strip()

    def run(self, *words):
        return subprocess.check_output([*self.command, *map(str, words)], env=self.env, text=True)

    def close(self):
        self.run("kill-server")


@contextmanager
def window(command, env):
    """The master of a terminal in which `command` runs."""
    master, slave = os.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
    env = env | {"TERM": "xterm-256color"}
    with subprocess.Popen(command, env=env, preexec_fn=lambda: os.login_tty(slave)) as process:
        os.close(slave)
        try:
            yield master
        finally:
            process.kill()
            os.close(master)
