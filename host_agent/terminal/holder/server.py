"""The holder's loop: between one PTY and at most one daemon, and never blocked by either."""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import fcntl
import os
import select
import struct
import termios
import time

from host_agent.terminal.holder import files, journal, system, wire
from host_agent.terminal.holder.backlog import OutputBacklog
from host_agent.terminal.holder.keyboard import Keyboard

_BATCH = 64 * 1024
# A busy daemon slows the agent down as a real terminal would. A stuck one counts as away.
_DAEMON_PATIENCE = 1.0
# Looks at unread input, for when no event says that it was read.
_FIRST_LOOK, _SLOWEST_LOOK = 0.0002, 0.5
# How long an Enter that may be one too many stays unread, and how often that is looked at.
_OFFER, _OFFER_LOOK = 0.005, 0.0005


def set_size(terminal: int, cols: int, rows: int) -> None:
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, 0, 0))


def watch_children() -> int:
    """A descriptor that turns readable when a child exits."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return readable


class Holder:
    def __init__(
        self, listener: socket.socket, master: int, slave: int, folder: str, size: tuple[int, int]
    ) -> None:
        self._listener, self._master, self._folder, self._size = listener, master, folder, size
        self._keyboard = Keyboard(master, slave, journal.Journal(folder))
        self._alarm = system.ReadAlarm(master)
        self._children = watch_children()
        self._backlog = OutputBacklog()
        self._saved = b""
        self._agent = 0
        self._exit_code: int | None = None
        self._hung_up = False
        self._last_activity = time.monotonic()
        self._next_look = _FIRST_LOOK
        self._daemon: socket.socket | None = None
        self._received = bytearray()
        self._unsent = bytearray()
        self._last_sent = 0.0
        self._told_offset = 0
        self._told_progress = wire.READ

    def serve(self, agent: int) -> None:
        """After the agent's exit, stay until the daemon lets go: `stop` finds orphans through us."""
        self._agent = agent
        while self._exit_code is None or self._daemon:
            ready = self._wait()
            if self._master in ready:
                self._read_output()
            if self._children in ready:
                self._reap()
            if self._daemon and self._daemon.fileno() in ready:
                self._receive(self._daemon)
            if self._listener.fileno() in ready:
                self._accept()
            if self._exit_code is None:
                self._keyboard.flush()
                self._keyboard.check_progress()
            self._send()

    def _wait(self) -> list[int]:
        reads, writes, timeouts = [self._listener.fileno(), self._children], [], []
        patience = self._last_sent + _DAEMON_PATIENCE - time.monotonic()
        if self._daemon:
            reads.append(self._daemon.fileno())
            if self._unsent or self._told_offset < self._backlog.end:
                writes.append(self._daemon.fileno())
        if self._unsent and patience > 0:
            timeouts.append(patience)
        elif not self._hung_up:
            reads.append(self._master)
        if self._exit_code is None and self._keyboard.queue:
            writes.append(self._master)
        elif self._exit_code is None and self._keyboard.progress == wire.UNREAD:
            reads += self._alarm.descriptors
            timeouts.append(self._next_look)
            self._next_look = min(self._next_look * 2, _SLOWEST_LOOK)
        ready: list[int] = select.select(reads, writes, [], min(timeouts, default=None))[0]
        if any(descriptor in ready for descriptor in self._alarm.descriptors):
            self._alarm.reset()
        return ready

    # The agent's side

    def _read_output(self, limit: int = _BATCH) -> None:
        limit += self._backlog.end
        while not self._hung_up and self._backlog.end < limit:
            try:
                output = os.read(self._master, _BATCH)
            except BlockingIOError:
                return
            except OSError:
                output = b""
            self._hung_up = not output
            self._backlog.append(output)
            self._last_activity = time.monotonic()

    def _reap(self) -> None:
        os.read(self._children, 4096)
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if pid == self._agent and self._exit_code is None:
                self._finish(os.waitstatus_to_exitcode(status))

    def _finish(self, exit_code: int) -> None:
        self._read_output(16 * _BATCH)
        self._exit_code, self._hung_up = exit_code, True
        try:
            self._keyboard.close()
            files.replace(os.path.join(self._folder, files.LAST_SCREEN), self._opening())
        except OSError as error:  # a full disk, or the agent was deleted
            os.write(2, f"The last screen was not saved: {error}\n".encode())
        self._tell(wire.EXIT, exit_code)

    # The daemon's side

    def _opening(self) -> bytes:
        greeting = wire.GREETING.pack(self._agent, os.getpid(), *self._size)
        frames = [
            wire.pack(wire.HELLO, wire.VERSION, greeting + self._keyboard.submission.encode()),
            wire.pack(wire.SAVED_STATE, 0, self._saved),
            self._backlog.snapshot_frame(),
            self._backlog.output_frame(self._backlog.snapshot_offset),
            wire.pack(wire.PROGRESS, self._keyboard.progress),
            b"" if self._exit_code is None else wire.pack(wire.EXIT, self._exit_code),
            wire.pack(wire.READY, int((time.monotonic() - self._last_activity) * 1000)),
        ]
        return b"".join(frames)

    def _accept(self) -> None:
        """The newest daemon wins, and whatever the one before had yet to say is void."""
        try:
            descriptor = self._listener._accept()[0]  # type: ignore[attr-defined]
        except OSError:
            return
        daemon = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        self._drop_daemon()
        self._read_output()  # what a stuck daemon held up is not silence
        daemon.setblocking(False)
        self._daemon, self._last_sent = daemon, time.monotonic()
        self._unsent += self._opening()
        self._told_offset, self._told_progress = self._backlog.end, self._keyboard.progress

    def _drop_daemon(self) -> None:
        if self._daemon:
            self._daemon.close()
        self._daemon = None
        self._received.clear()
        self._unsent.clear()
        if self._exit_code is None:
            self._keyboard.release()

    def _receive(self, daemon: socket.socket) -> None:
        try:
            data = daemon.recv(_BATCH)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._drop_daemon()
        self._received += data
        for frame in wire.unpack(self._received):
            if self._exit_code is None:
                self._obey(*frame)

    def _obey(self, operation: int, number: int, blob: bytes) -> None:
        keyboard = self._keyboard
        match operation:
            case wire.KEYS:
                keyboard.keys(blob, bool(number))
            case wire.ANSWER:
                keyboard.write(blob)
            case wire.RESIZE:
                self._size = wire.SIZE.unpack(blob)
                set_size(self._master, *self._size)
            case wire.RELEASE:
                keyboard.release()
            case wire.SETTLE:
                keyboard.settle(blob.decode())
            case wire.SNAPSHOT:
                self._backlog.set_snapshot(number, blob)
            case wire.SAVED_STATE:
                self._saved = blob
            case wire.PROBE:
                self._tell(wire.REPLY, self._foreground(), bytes([keyboard.canonical, keyboard.echoes]))
            case wire.ATTENTION | wire.TAKE_BACK:
                result = keyboard.attention() if operation == wire.ATTENTION else keyboard.take_back()
                self._read_output()
                self._tell(wire.REPLY, result)
            case wire.OFFER_ENTER:
                self._tell(wire.REPLY, self._offer_enter(number))
            case wire.PASTE | wire.ENTER | wire.PRESS:
                self._read_output()
                self._tell(wire.REPLY, number == self._backlog.end and self._type(operation, blob))

    def _type(self, operation: int, blob: bytes) -> bool:
        self._next_look, self._last_activity = _FIRST_LOOK, time.monotonic()
        if operation == wire.PASTE:
            submission, _, data = blob.partition(b"\n")
            return self._keyboard.paste(submission.decode(), data)
        if operation == wire.ENTER:
            return self._keyboard.enter()
        if self._keyboard.queue:
            return False
        self._keyboard.write(blob)
        return True

    def _offer_enter(self, seen: int) -> bool:
        """Press Enter, and take it back unless it is read at once.

        The holder does both, so that a slow or dying daemon can't leave the Enter for a later question.
        """
        keyboard = self._keyboard
        if keyboard.attention() in (wire.DEAF, wire.RUNNING) or keyboard.has_unread_input:
            return False
        self._read_output()
        if seen != self._backlog.end or not self._type(wire.ENTER, b""):
            return False
        deadline = time.monotonic() + _OFFER
        while keyboard.has_unread_input and time.monotonic() < deadline:
            if select.select([self._master], [], [], _OFFER_LOOK)[0]:
                break
        # A flush is the last resort, for a terminal that can't be opened again.
        return keyboard.take_back() == wire.NOTHING and not keyboard.retract()

    def _foreground(self) -> int:
        try:
            return os.tcgetpgrp(self._master)
        except OSError:
            return 0

    def _tell(self, operation: int, number: int, blob: bytes = b"") -> None:
        if self._daemon:
            self._catch_up()
            self._unsent += wire.pack(operation, number, blob)

    def _catch_up(self) -> None:
        if self._told_offset < self._backlog.end:
            self._unsent += self._backlog.output_frame(self._told_offset)
            self._told_offset = self._backlog.end
        if self._told_progress != self._keyboard.progress:
            self._told_progress = self._keyboard.progress
            self._unsent += wire.pack(wire.PROGRESS, self._told_progress)

    def _send(self) -> None:
        # Output waits in the backlog, which has a limit, until the daemon has taken what came before.
        while self._daemon:
            if not self._unsent:
                self._catch_up()
            if not self._unsent:
                return
            try:
                del self._unsent[: self._daemon.send(self._unsent)]
            except BlockingIOError:
                return
            except OSError:
                # Not dropped yet: its last words, such as a snapshot, are still to be read.
                self._unsent.clear()
                return
            self._last_sent = time.monotonic()
