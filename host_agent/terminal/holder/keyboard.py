"""All input to the PTY: one queue, the lock around a submission, and whether the agent has read it."""

import os
import termios

from host_agent.terminal.holder import attention, journal, system, wire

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
        self._pasted = b""
        self._alone = b""  # the submission's latest input, while nothing else is mixed with it

    @property
    def canonical(self) -> bool:
        return bool(termios.tcgetattr(self._master)[_LFLAG] & termios.ICANON)

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._master)[_LFLAG] & termios.ECHO)

    @property
    def has_unread_input(self) -> bool:
        return system.has_unread_input(self._slave)

    def keys(self, data: bytes, are_keys: bool) -> None:
        if len(self.queue) + len(self._held) > _MAX_QUEUED:
            return
        if are_keys and self.submission and not self._touched:
            self._touched = self._journal.record(journal.TOUCHED, self.submission)
        self._held += data
        if not self._locked:
            self.release()

    def write(self, data: bytes) -> None:
        self._enter_is_last, self._alone = False, b""
        if len(self.queue) <= _MAX_QUEUED:
            self.queue += data
        self.flush()

    def paste(self, submission: str, data: bytes) -> bool:
        if self.queue or not self._journal.record(journal.PASTED, submission):
            return False
        self.submission, self._enters, self._touched = submission, 0, False
        self._locked, self.progress = True, wire.UNREAD
        is_alone = not self.has_unread_input
        self.write(data)
        self._pasted = self._alone = data if is_alone else b""
        return True

    def enter(self) -> bool:
        if self.queue or not self.submission or not self._journal.record(journal.ENTERED, self.submission):
            return False
        self._enters += 1
        self._locked, self.progress = True, wire.UNREAD
        # In canonical mode the paste can't be read before its Enter.
        holds_paste = self.canonical and self._enters == 1
        is_alone = not self.has_unread_input and (bool(self._alone) or not holds_paste)
        self.write(b"\r")
        self._enter_is_last = True
        if is_alone:
            self._alone = (self._pasted if holds_paste else b"") + b"\r"
        return True

    def take_back(self) -> int:
        self.check_progress()
        offered = self._alone
        if offered and self.submission and self.canonical and not self._enters:
            termios.tcflush(self._slave, termios.TCIFLUSH)  # an unfinished line, which nobody can read
            return self._void()
        if self.progress != wire.UNREAD or not offered:
            return wire.NOTHING
        if system.count_unread_input(self._slave) < min(len(offered), system.CANONICAL_LIMIT - 1):
            return wire.NOTHING
        # The count can't show that a long paste is untouched, and two readers would tear it.
        if len(offered) >= system.CANONICAL_LIMIT and not self.canonical and self.attention() >= wire.RUNNING:
            return wire.NOTHING
        if not (unread := system.read_back(self._slave)):
            return wire.NOTHING
        unread += self.queue
        self.queue.clear()
        if len(unread) != len(offered):  # the agent has begun to read after all
            if offered.endswith(unread) and not self.canonical:
                self.write(unread)
            else:
                self.progress = wire.DISCARDED
            return wire.NOTHING
        if not (self._enters and offered == b"\r"):
            return self._void()
        self.progress, self._alone, self._enter_is_last = wire.READ, b"", False
        self._enters -= 1
        return wire.THE_ENTER

    def _void(self) -> int:
        self.progress, self._alone, self._enter_is_last = wire.READ, b"", False
        self._journal.record(journal.TAKEN_BACK, self.submission)
        self.submission = ""
        return wire.EVERYTHING

    def attention(self) -> int:
        return attention.find(self._slave)

    def retract(self) -> bool:
        if not self._enter_is_last or self.queue or not self.has_unread_input:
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
        if self.progress == wire.UNREAD and not self.queue and not self.has_unread_input:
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
        """Whether these keys empty the terminal's queue, as Ctrl+C does. That must not count as a read."""
        settings = termios.tcgetattr(self._master)
        if not settings[_LFLAG] & termios.ISIG or settings[_LFLAG] & termios.NOFLSH:
            return False
        return any(settings[_CC][key] in data for key in (termios.VINTR, termios.VQUIT, termios.VSUSP))
