"""All input to the PTY: one queue, the lock around a submission, and whether the agent has read it."""

import os
import termios

from host_agent.terminal.holder import journal, system, wire

# A person's keys beyond this are dropped: the agent has not read for megabytes.
_MAX_QUEUED = 32 * 1024 * 1024
_LFLAG, _CC = 3, 6


class Keyboard:
    def __init__(self, master: int, slave: int, record: journal.Journal) -> None:
        self.queue = bytearray()
        self.progress = wire.READ
        self.submission = ""
        self._master, self._slave, self._journal = master, slave, record
        self._locked = False
        self._held = bytearray()
        self._enters = 0
        self._touched = False
        self._enter_is_last = False

    @property
    def canonical(self) -> bool:
        return bool(termios.tcgetattr(self._master)[_LFLAG] & termios.ICANON)

    def keys(self, data: bytes, are_keys: bool) -> None:
        if len(self.queue) + len(self._held) > _MAX_QUEUED:
            return
        if are_keys and self.submission and not self._touched:
            self._touched = self._journal.record(journal.TOUCHED, self.submission)
        self._held += data
        if not self._locked:
            self.release()

    def write(self, data: bytes) -> None:
        self._enter_is_last = False
        if len(self.queue) <= _MAX_QUEUED:
            self.queue += data
        self.flush()

    def paste(self, submission: str, data: bytes) -> bool:
        if self.queue or not self._journal.record(journal.PASTED, submission):
            return False
        self.submission, self._enters, self._touched = submission, 0, False
        self._locked, self.progress = True, wire.UNREAD
        self.write(data)
        return True

    def enter(self) -> bool:
        if self.queue or not self.submission or not self._journal.record(journal.ENTERED, self.submission):
            return False
        self._enters += 1
        self._locked, self.progress = True, wire.UNREAD
        self.write(b"\r")
        self._enter_is_last = True
        return True

    def retract(self) -> bool:
        if not self._enter_is_last or self.queue or not system.has_unread_input(self._slave):
            return False
        termios.tcflush(self._slave, termios.TCIFLUSH)
        self.progress = wire.READ
        return True

    def release(self) -> None:
        self._locked = False
        if self._held:
            self.check_progress()
            if self.progress == wire.UNREAD and self._discards_input(self._held):
                self.progress = wire.DISCARDED
            self.write(bytes(self._held))
            self._held.clear()

    def settle(self, verdict: str) -> None:
        if self.submission:
            self._journal.record(verdict, self.submission)
        self.submission, self.progress = "", wire.READ
        self.release()

    def flush(self) -> None:
        try:
            while self.queue:
                del self.queue[: os.write(self._master, self.queue[:65536])]
        except BlockingIOError:
            pass
        except OSError:  # the terminal was hung up
            self.queue.clear()
            self.progress = wire.DISCARDED

    def check_progress(self) -> None:
        if self.progress == wire.UNREAD and not self.queue and not system.has_unread_input(self._slave):
            self.progress = wire.READ
            if self._enters:
                self._journal.record(journal.READ, self.submission)

    def close(self) -> None:
        """The agent has exited."""
        if system.input_outlives_agent():
            self.check_progress()
            if self.progress == wire.UNREAD and self._enters == 1 and self._enter_is_last:
                self._journal.record(journal.UNREAD, self.submission)
        self._journal.close()

    def _discards_input(self, data: bytearray) -> bool:
        """Ctrl+C and its like empty the terminal's queue, which must not pass for the agent reading it."""
        settings = termios.tcgetattr(self._master)
        if not settings[_LFLAG] & termios.ISIG or settings[_LFLAG] & termios.NOFLSH:
            return False
        return any(settings[_CC][key] in data for key in (termios.VINTR, termios.VQUIT, termios.VSUSP))
