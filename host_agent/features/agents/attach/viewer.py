"""The person's side of `attach`. A key goes to the screen that they see, or nowhere: never to a shell."""

import os
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from host_agent.base.text import one_line
from host_agent.features.agents.attach import raw_terminal
from host_agent.features.agents.attach.raw_terminal import DETACH_KEY, STDIN, Display, Keys
from host_agent.terminal.keystrokes import Keystrokes
from shared.errors import LongwireError

Json = dict[str, Any]

# These are in seconds.
_STEP, _RETRY = 0.05, 0.5
_STALL = 7.0  # with no frame, from a daemon that beats
_PAUSE = 1.0  # with no key, after which a person has seen the screen
_STILL_TYPING = 5.0
_PAUSE_AFTER_QUITTING, _PAUSE_AFTER_EXIT = 0.4, 2.0

_PASSING = ("daemon_gone", "daemon_frozen", "host_unreachable", "too_many", "keys_late")
_FINAL = ("agent_not_ready", "unknown_agent", "not_allowed", "host_revoked")
_CTRL_C = b"\x03"
_UNTIL_A_PAUSE = "Keys are dropped until you pause."


class Link(Protocol):
    def fileno(self) -> int: ...
    def send(self, header: Json, blob: bytes = b"") -> None: ...
    def receive(self) -> tuple[Json, bytes] | None: ...
    def close(self) -> None: ...


class ViewEnd(NamedTuple):
    last: Json | None  # the frame that ended the stream for good, unless the person left first
    is_cut_off: bool = False  # they left while the agent was out of reach


def view(link: Link, read_only: bool, reattach: Callable[[], Link]) -> ViewEnd:
    """A signal that ends the process gives SystemExit, after the terminal has been restored."""
    with raw_terminal.signals() as signals, raw_terminal.raw_terminal() as display:
        return _Viewer(link, read_only, reattach, display).run(signals)


class _Viewer:
    def __init__(self, link: Link, read_only: bool, reattach: Callable[[], Link], display: Display) -> None:
        self._link: Link | None = link
        self._read_only, self._reattach, self._display = read_only, reattach, display
        self._keys, self._person = Keys(), Keystrokes()
        self._reconnection: _Reconnection | None = None
        self._notice: str | None = None  # keys are dropped for as long as there is one
        self._shown_at: float | None = None  # since when the screen has been the agent's present one
        self._heard_at, self._beats = time.monotonic(), False
        self._typed_at = -_STILL_TYPING

    def run(self, signals: int) -> ViewEnd:
        while True:
            stream = [self._link.fileno()] if self._link else []
            patience = _STEP if self._keys.held or self._notice else _RETRY
            ready = select.select([signals, STDIN, *stream], [], [], patience)[0]
            if signals in ready and signal.SIGWINCH in os.read(signals, 4096):
                self._send({"resize": raw_terminal.window_size()})
            if (STDIN in ready or not ready) and self._take_keys(STDIN in ready):
                return ViewEnd(None, is_cut_off=bool(self._notice) and self._shown_at is None)
            last = None
            if self._reconnection:
                last = self._follow(self._reconnection)
            elif self._link and self._link.fileno() in ready:
                last = self._receive(self._link)
            elif self._beats and time.monotonic() > self._heard_at + _STALL:
                self._lose_sight("The agent's daemon doesn't answer.")
            if last:
                self._outlast_typing(last)
                return ViewEnd(last)
            self._resume_after_pause()

    def _take_keys(self, are_ready: bool) -> bool:
        """Pass on what was typed, and return whether the person leaves."""
        data, detached = raw_terminal.read_keys(self._keys) if are_ready else (self._keys.flush(), False)
        if self._person.note(data):
            self._typed_at = time.monotonic()
            if self._shown_at is None and not self._notice:
                self._say(_UNTIL_A_PAUSE)
        if self._notice:
            return detached or (self._shown_at is None and _CTRL_C in data)
        if data and not self._read_only:
            self._send({"input": True}, data)
        return detached or (self._read_only and data == _CTRL_C)

    def _send(self, header: Json, data: bytes = b"") -> None:
        """Each frame carries the clock, by which the agent's daemon spots keys that were held up."""
        try:
            if self._link:
                self._link.send(header | {"clock": time.monotonic()}, data)
        except LongwireError as error:
            self._reconnect(error.message)

    def _receive(self, link: Link) -> Json | None:
        """Show what has come, and return the last frame if there will be no other."""
        try:
            header, output = link.receive() or ({}, b"")
        except LongwireError as error:
            header, output = error.as_json(), b""
        if header.get("output"):
            self._show(header, output)
        elif "error" in header and header["error"]["code"] in _PASSING:
            self._reconnect(header["error"]["message"])
        elif "error" in header or header.get("result", {}).get("status") == "exited":
            return header
        else:
            self._reconnect("The daemon has stopped.")
        return None

    def _show(self, header: Json, output: bytes) -> None:
        self._heard_at = time.monotonic()
        if header.get("beat"):
            self._beats = True
            self._send({})
        if self._shown_at is None and (output or self._notice):
            self._shown_at = self._heard_at
            self._notice = self._notice and _UNTIL_A_PAUSE
        self._display.show(output, self._notice)

    def _reconnect(self, why: str) -> None:
        if self._link:
            self._link.close()
        self._link, self._beats, self._reconnection = None, False, _Reconnection(self._reattach, why)
        self._lose_sight(why)

    def _follow(self, reconnection: "_Reconnection") -> Json | None:
        self._lose_sight(reconnection.why)
        if reconnection.link:
            self._link, self._reconnection = reconnection.link, None
            self._display.start_over()
        return reconnection.last

    def _lose_sight(self, why: str) -> None:
        self._shown_at = None
        self._say(f"Keys are dropped until it is back; {DETACH_KEY} leaves. {one_line(why)}")

    def _say(self, notice: str) -> None:
        if notice != self._notice:
            self._notice = notice
            self._display.show(b"", notice)

    def _resume_after_pause(self) -> None:
        """The screen that has come back may show a dialog, and the rest of a sentence would answer it."""
        if (
            self._notice
            and self._shown_at
            and time.monotonic() > max(self._shown_at, self._typed_at) + _PAUSE
        ):
            self._notice = None
            self._display.show(b"", "")
            self._send({"redraw": True})

    def _outlast_typing(self, last: Json) -> None:
        """Someone who has quit the agent stops typing at once. Whoever goes on hasn't noticed its end."""
        if time.monotonic() > self._typed_at + _STILL_TYPING:
            return
        self._display.restore()
        self._shown_at, self._notice, self._link = None, _UNTIL_A_PAUSE, None
        has_quit = last.get("result", {}).get("exit_code") == 0
        if not has_quit or select.select([STDIN], [], [], _PAUSE_AFTER_QUITTING)[0]:
            self._display.show(f"The agent's terminal has closed. {_UNTIL_A_PAUSE}\r\n".encode())
            while select.select([STDIN], [], [], _PAUSE_AFTER_EXIT)[0] and not self._take_keys(True):
                pass


class _Reconnection:
    """Reconnects in a thread, so that the person can leave however long a try takes."""

    def __init__(self, reattach: Callable[[], Link], why: str) -> None:
        self.why = why
        self.link: Link | None = None
        self.last: Json | None = None
        threading.Thread(target=self._try, args=[reattach], daemon=True).start()

    def _try(self, reattach: Callable[[], Link]) -> None:
        while not (self.link or self.last):
            time.sleep(_RETRY)
            try:
                with suppress(OSError):
                    self.link = reattach()
            except LongwireError as error:
                self.why = error.message
                if error.code in _FINAL:
                    self.last = error.as_json()
