"""A person's terminal window with a `longwire` command running in it."""

import fcntl
import os
import select
import signal
import struct
import termios
import threading
import tty
from contextlib import suppress

from host_agent.terminal.screen import Screen
from tests.support.servers import PATIENCE, wait_until


class Window:
    def __init__(self, host, *words, size=(100, 30), **options):
        self._master, self._slave = os.openpty()
        self.resize(*size)
        self.settings_before = termios.tcgetattr(self._slave)
        self.output = b""
        self._closing = False
        streams = {"stdin": self._slave, "stdout": self._slave, "stderr": self._slave} | options
        self.process = host.spawn(*words, preexec_fn=_take_terminal, **streams)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        self.process.kill()
        self.process.wait()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        self.size = columns, rows
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    @property
    def text(self):
        screen = Screen(*self.size)
        screen.feed(self.output)
        try:
            return screen.text(None)
        finally:
            screen.close()

    @property
    def settings(self):
        return termios.tcgetattr(self._slave)

    @property
    def unread(self):
        """What a shell would read next."""
        settings = self.settings
        tty.setraw(self._slave, termios.TCSANOW)
        keys = os.read(self._slave, 4096) if select.select([self._slave], [], [], 0)[0] else b""
        termios.tcsetattr(self._slave, termios.TCSANOW, settings)
        return keys

    def wait_for(self, text):
        try:
            wait_until(lambda: text in self.text.replace("\n", ""), f"{text!r} in the window")
        except AssertionError as error:
            error.add_note(self.text)
            raise

    def finish(self):
        return self.process.wait(PATIENCE)

    def hang_up(self):
        if not self._closing:
            self._closing = True
            self._reader.join()
            os.close(self._master)
            os.close(self._slave)

    def _read(self):
        with suppress(OSError):
            while not self._closing:
                if select.select([self._master], [], [], 0.02)[0]:
                    self.output += os.read(self._master, 65536)


def _take_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell that runs the tests in the background ignores it
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)
