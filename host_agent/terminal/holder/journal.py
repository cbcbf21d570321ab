"""How far each submission got, written before the step that it records.

A line is written but not synced: that survives any process's death, and keeps the disk's latency
out of a delivery. Only a crash of the machine loses lines, and the journal shows when that may
have happened: a holder opened it under another boot and never closed it.
"""

import os

from host_agent.base import boot
from host_agent.terminal.holder import files, system

PASTED = "pasted"
TOUCHED = "touched"  # a person's keys followed the paste
ENTERED = "entered"
READ = "read"  # the agent read the Enter
UNREAD = "unread"  # it exited without reading the only Enter
TAKEN_BACK = "taken_back"  # none of it was read, so the steps before this line are void
# The daemon's verdicts.
TAKEN = "taken"
NOT_TAKEN = "not_taken"
UNKNOWN = "unknown"
# Never written: what `stages` adds when lines may be missing.
INCOMPLETE = "incomplete"

_OPENED = "opened"
_CLOSED = "closed"
_MAX_BYTES = 256 * 1024
_KEPT_LINES = 1000


class Journal:
    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, files.JOURNAL)
        self._boot = boot.boot_id()
        self._open()

    def _open(self) -> None:
        lines = [*_lines(self._path)[-_KEPT_LINES:], f"{_OPENED} {self._boot}"]
        files.replace(self._path, "".join(f"{line}\n" for line in lines).encode(), durable=True)
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)

    def record(self, stage: str, submission: str) -> bool:
        """False if the line could not be written, in which case the step must not be taken."""
        # The leading newline ends a line that a full disk cut short.
        line = f"\n{stage} {submission}\n".encode()
        try:
            if stage == PASTED and os.fstat(self._descriptor).st_size > _MAX_BYTES:
                full = self._descriptor
                self._open()
                os.close(full)
            return os.write(self._descriptor, line) == len(line)
        except OSError:
            return False

    def close(self) -> None:
        # The lines must be on disk before the one that vouches for them.
        system.flush_to_disk(self._descriptor)
        self.record(_CLOSED, self._boot)
        os.close(self._descriptor)


def stages(folder: str, submission: str) -> set[str]:
    """The stages that a submission has reached."""
    found: set[str] = set()
    unclosed = set()
    for line in _lines(os.path.join(folder, files.JOURNAL)):
        stage, _, subject = line.partition(" ")
        if stage == _OPENED:
            unclosed.add(subject)
        elif stage == _CLOSED:
            unclosed.discard(subject)
        elif subject == submission and stage == TAKEN_BACK:
            found.clear()
        elif subject == submission:
            found.add(stage)
    if unclosed - {boot.boot_id()}:
        found.add(INCOMPLETE)
    return found


def _lines(path: str) -> list[str]:
    return [line for line in files.read(path).decode(errors="replace").split("\n") if line]
