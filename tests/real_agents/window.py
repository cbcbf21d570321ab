"""A person's terminal window, with a `longwire` command running in it."""

import fcntl
import os
import struct
import subprocess
import sys
import termios
import threading
from contextlib import suppress

from host_agent.terminal.screen import Screen

# Makes the PTY the controlling terminal, which Popen can't do safely beside threads.
_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Window:
    def __init__(self, host, *words, size=(100, 30)):
        self._screen, self._lock = Screen(*size), threading.Lock()
        self._pty, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", *reversed(size), 0, 0))
        command = [sys.executable, "-ISc", _TAKE_TERMINAL, *host.command(*words)]
        self.process = subprocess.Popen(command, stdin=child, cwd=host.work, env=host.env)
        os.close(child)
        self._reader = threading.Thread(target=self._show_output, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        os.close(self._pty)

    @property
    def text(self):
        with self._lock:
            return "\n".join(self._screen.view().lines)

    def dump(self):
        with self._lock:
            return self._screen.dump()

    def type(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self._pty, data) :]

    def _show_output(self):
        with suppress(OSError):
            while output := os.read(self._pty, 65536):
                with self._lock:
                    answers = self._screen.feed(output)
                os.write(self._pty, answers)
