"""The person's side of `attach`: their terminal in raw mode, joined to an agent's."""

import os
import re
import select
import signal
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from host_agent.terminal import modes

# Agents leave this one alone, because outside raw mode it makes a program dump core.
DETACH_KEY = "Ctrl+\\"

_STDIN, _STDOUT = 0, 1
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
# The key as a control character, from kitty (also with Caps Lock or Num Lock) and by modifyOtherKeys.
_MARK = re.compile(rb"\x1b\[20[01]~|\x1c|\x1b\[92(?::\d*)*;(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;92~")
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-9;:]{0,24})?\Z")
_SEQUENCE_TIMEOUT = 0.05
_SCREEN_SWITCH = re.compile(rb"\x1b\[\?(?:\d+;)*(?:1049|1047|47)(?:;\d+)*([hl])")
_SAVE_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class Link(Protocol):
    last: dict[str, Any] | None

    def fileno(self) -> int: ...
    def send(self, header: dict[str, Any], blob: bytes = b"") -> None: ...
    def receive(self) -> tuple[dict[str, Any], bytes] | None: ...


class Keys:
    """Finds the detach key in a person's input, however that is cut into reads."""

    def __init__(self) -> None:
        self.held = b""
        self._pasting = False

    def feed(self, data: bytes) -> tuple[bytes, bool]:
        """What to pass on, and whether the person detached after it."""
        data, self.held = self.held + data, b""
        for mark in _MARK.finditer(data):
            if mark[0] in (_PASTE_START, _PASTE_END):
                self._pasting = mark[0] == _PASTE_START
            elif not self._pasting:
                return data[: mark.start()], True
        unfinished = _UNFINISHED.search(data, max(0, len(data) - 32))
        # Esc by itself is a key, and must not lag.
        if unfinished and (self._pasting or data != b"\x1b"):
            data, self.held = data[: unfinished.start()], unfinished[0]
        return data, False

    def flush(self) -> bytes:
        held, self.held = self.held, b""
        return held


class _Display:
    def __init__(self) -> None:
        self._alternate = False
        self._tail = b""

    def show(self, output: bytes) -> None:
        recent = self._tail + output
        if switches := _SCREEN_SWITCH.findall(recent):
            self._alternate = switches[-1] == b"h"
        self._tail = recent[-32:]
        _write(output)

    def restore(self) -> None:
        # Leaving a screen that is not in use would move the cursor.
        leave = modes.RESET_KEYBOARD + modes.LEAVE_ALTERNATE_SCREEN if self._alternate else b""
        to_last_line = b"" if self._alternate else b"\x1b[999B\r\n"
        _write(b"\x18" + leave + modes.RESET_MODES + _RESTORE_TITLE + to_last_line)


def view(link: Link, read_only: bool) -> bool:
    """Run until the stream ends or the person detaches, which gives True.

    A signal that ends the process gives SystemExit, after the terminal has been restored.
    """
    link.last = None
    with _signals() as resized, _raw_terminal() as display:
        keys = Keys()
        sources = [link.fileno(), resized, _STDIN]
        while True:
            ready = select.select(sources, [], [], _SEQUENCE_TIMEOUT if keys.held else None)[0]
            if resized in ready and signal.SIGWINCH in os.read(resized, 4096):
                with suppress(OSError):
                    link.send({"resize": list(os.get_terminal_size(_STDOUT))})
            if _STDIN in ready or not ready:
                data, detached = _read_keys(keys) if ready else (keys.flush(), False)
                if data and not read_only:
                    with suppress(ConnectionError):  # the stream's last frame says why
                        link.send({"input": True}, data)
                if detached or (read_only and data == b"\x03"):
                    return True
            if link.fileno() in ready:
                frame = link.receive()
                if frame is None or not frame[0].get("output"):
                    link.last = frame[0] if frame else None
                    return False
                display.show(frame[1])


def _read_keys(keys: Keys) -> tuple[bytes, bool]:
    try:
        data = os.read(_STDIN, 65536)
    except BlockingIOError:
        return b"", False
    except OSError:  # the window was closed
        data = b""
    return keys.feed(data) if data else (keys.flush(), True)


def _write(output: bytes) -> None:
    rest = memoryview(output)
    while rest:
        try:
            rest = rest[os.write(_STDOUT, rest) :]
        except BlockingIOError:  # another program left the terminal non-blocking
            select.select([], [_STDOUT], [])


@contextmanager
def _raw_terminal() -> Iterator[_Display]:
    settings = termios.tcgetattr(_STDIN) if os.isatty(_STDIN) else None
    display = _Display()
    try:
        if settings:
            tty.setraw(_STDIN, termios.TCSANOW)
        # What was on the person's screen goes into their scrollback before the agent's covers it.
        rows = os.get_terminal_size(_STDOUT).lines if os.isatty(_STDOUT) else 0
        _write(_SAVE_TITLE + b"\n" * rows)
        yield display
    finally:
        with suppress(OSError):
            display.restore()
        if settings:
            with suppress(termios.error):
                termios.tcsetattr(_STDIN, termios.TCSADRAIN, settings)


@contextmanager
def _signals() -> Iterator[int]:
    """Yields a descriptor from which the numbers of the signals that came can be read."""

    def leave(number: int, _frame: object) -> None:
        for other in _ENDING_SIGNALS:  # a second one must not break off the restoring
            signal.signal(other, signal.SIG_IGN)
        raise SystemExit(128 + number)

    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    earlier_descriptor = signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    earlier = {number: signal.signal(number, leave) for number in _ENDING_SIGNALS}
    earlier[signal.SIGWINCH] = signal.signal(signal.SIGWINCH, lambda *_: None)
    try:
        yield readable
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_descriptor)
        os.close(readable)
        os.close(writable)
