"""Waiting on the daemon for as long as it is alive, and no longer.

Silence proves nothing, since a wait may last all night. So the daemon is asked on a second connection, and if
that is silent too, its process shows whether it is frozen or only slow.
"""

from __future__ import annotations

import _socket as socket
import os
import time

from host_agent.base.home import Home
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import psutil

_STEP, _STEPS_IN_A_LOOK = 0.01, 20
_EMPTY_FRAME = bytes(8)  # a daemon of any release hangs up on it


class Patience:
    """How many seconds of `silence` pass before the daemon is probed, and how long each state may last."""

    def __init__(self, *, silence: float, stopped: float, idle: float, busy: float) -> None:
        self.silence, self.stopped, self.idle, self.busy = silence, stopped, idle, busy


USUAL = Patience(silence=2, stopped=3, idle=15, busy=90)
BRIEF = Patience(silence=0.25, stopped=0, idle=2, busy=8)  # for what holds up an agent, or a key press


class Frozen(LongwireError):
    def __init__(self, cause: str, consequence: str = "") -> None:
        way_on = "`longwire down` ends it, and the next command starts another; agents live on."
        super().__init__("daemon_frozen", " ".join(filter(None, (cause, consequence, way_on))))
        self.cause = cause

    def during(self, only_reads: bool, accepted: str | None) -> Frozen:
        """The same error, saying also what became of a request that was sent."""
        if accepted:
            return Frozen(self.cause, f"The message is safe, so don't send it again; its id is {accepted}.")
        if only_reads:
            return self
        return Frozen(
            self.cause, "It may yet carry this out, so check what took effect before you repeat it."
        )


def require_alive(home: Home, patience: Patience = USUAL) -> None:
    """Returns once the daemon has reacted, or gone."""
    probe = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    probe.setblocking(False)
    is_sent = False

    def has_reacted() -> bool:
        nonlocal is_sent
        try:
            if not is_sent:
                probe.connect(home.socket)
                is_sent = bool(probe.send(_EMPTY_FRAME))
            probe.recv(1)
        except BlockingIOError:
            return False
        except ConnectionRefusedError:
            return not home.is_listening()  # macOS says this of a full backlog too
        except OSError:
            pass
        return True

    try:
        wait_on_daemon(home, has_reacted, patience)
    finally:
        probe.close()


def wait_on_daemon(home: Home, is_over: Callable[[], object], patience: Patience = USUAL) -> None:
    """Time is counted in steps, so none passes while this process or the whole machine is held up too."""
    steps, signs = 0, _Signs(home, patience)
    while not is_over():
        time.sleep(_STEP)
        steps += 1
        if steps % _STEPS_IN_A_LOOK == 0 and (cause := signs.why_frozen(steps * _STEP)) and not is_over():
            raise Frozen(cause)


def daemon_process(home: Home) -> psutil.Process | None:
    """The daemon's process. None if there is none, or a sandbox numbers processes its own way."""
    import psutil

    for path, place in ((home.lock, 0), (home.stamp, 1)):
        try:
            with open(path, "rb") as file:
                process = psutil.Process(int(file.read().split()[place]))
            words = process.cmdline()
        except (OSError, ValueError, IndexError, psutil.Error):
            continue
        is_of_home = home.root in words or home.service_root in words
        if is_of_home and "host_agent.daemon" in " ".join(words) and process.pid != os.getpid():
            return process
    return None


class _Signs:
    def __init__(self, home: Home, patience: Patience) -> None:
        self._home, self._patience = home, patience
        self._work: object = None
        self._worked_at = self._free_at = 0.0

    def why_frozen(self, waited: float) -> str | None:
        import psutil

        who, status, work = "The daemon", psutil.STATUS_RUNNING, None
        try:
            if process := daemon_process(self._home):
                who, status, work = f"{who} (pid {process.pid})", process.status(), process.cpu_times()
        except psutil.Error:
            pass
        if status not in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            self._free_at = waited
        if work != self._work or status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
            self._work, self._worked_at = work, waited
        if waited - self._free_at > self._patience.stopped:
            return f"{who} is frozen: a signal or a debugger has stopped it."
        if waited - self._worked_at >= self._patience.idle:
            return f"{who} is stuck: it has neither answered nor worked for {self._patience.idle:g} s."
        if waited >= self._patience.busy:
            why = "waits for a disk" if status == psutil.STATUS_DISK_SLEEP else "may be overloaded"
            return f"{who} has not answered for {self._patience.busy:g} s, and {why}."
        return None
