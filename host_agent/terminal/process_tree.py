"""All of an agent's processes: finding them, also long after it has gone, and ending them."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil
from psutil import Process

from host_agent.terminal import identities
from host_agent.terminal.process_snapshot import ProcessSnapshot
from host_agent.terminal.processes import command_line, is_alive, is_interactive_shell

GRACE = 3.0
_KILL_TIMEOUT = 5.0
_counting = threading.Lock()  # a count replaces the record that it began with


class ProcessTree:
    """An agent's processes are below its holder, in its session, on record, or marked with its id.

    Each of those misses some: a holder ends, macOS has no subreaper, and ssh-agent hides its environment.
    """

    def __init__(self, folder: str, holder_pid: int = 0, agent_pid: int = 0) -> None:
        self._folder = folder
        self._agent = identities.recall_agent(folder)
        self._holder = None
        with suppress(psutil.Error):
            self._holder = Process(holder_pid) if holder_pid else None
            if self._holder and not self._agent and (agent := Process(agent_pid)).ppid() == holder_pid:
                self._agent = agent
        # Processes stay known between looks, because a parent's death cuts its children loose.
        self._attached: set[Process] = set()
        self._detached: set[Process] = set()

    async def count(self) -> ProcessSnapshot:
        """Take a snapshot, and put the detached processes on record."""
        return await asyncio.to_thread(self._count, self._is_marked)

    async def end(self) -> None:
        """End the agent and the processes that are attached to it."""
        if self._agent or self._holder:
            await self._end(lambda: self._count(lambda _: False).attached)

    async def end_detached(self) -> None:
        await self._end(lambda: self._count(self._is_marked).detached)

    async def end_holder(self) -> None:
        """Wait for the holder, which exits once the agent has and the daemon lets go.

        Kill it if it doesn't.
        """
        deadline = time.monotonic() + 2
        while self._holder and is_alive(self._holder):
            if time.monotonic() > deadline:
                with suppress(psutil.Error):
                    self._holder.kill()
                return
            await asyncio.sleep(0.005)

    async def _end(self, find: Callable[[], set[Process]]) -> None:
        # SIGCONT lets a stopped process act on the others.
        if not await _signal_until_gone(find, (signal.SIGTERM, signal.SIGCONT), GRACE):
            await _signal_until_gone(find, (signal.SIGKILL,), _KILL_TIMEOUT)

    def _count(self, is_marked: Callable[[Process], bool]) -> ProcessSnapshot:
        with _counting:
            others = [*self._detached, *identities.recall_detached(self._folder)]
            snapshot = ProcessSnapshot(self._agent, self._holder, self._attached, others, is_marked)
            self._attached, self._detached = snapshot.attached, snapshot.detached
            identities.remember_detached(self._folder, snapshot.detached)
        return snapshot

    def _is_marked(self, process: Process) -> bool:
        """Whether its environment names this agent and this home. A copy of a home has the same ids."""
        env = process.environ()
        is_this_home = self._folder.startswith(os.path.join(env.get("LONGWIRE_HOME", "\0"), ""))
        return is_this_home and env.get("LONGWIRE_AGENT_ID") == os.path.basename(self._folder)


async def _signal_until_gone(
    find: Callable[[], set[Process]], signals: Sequence[signal.Signals], timeout: float
) -> bool:
    deadline = time.monotonic() + timeout
    signalled: set[Process] = set()
    while members := await asyncio.to_thread(find):
        for process in members - signalled:
            # A shell heeds no SIGTERM, and ends its jobs when its terminal closes.
            hangup = [signal.SIGHUP] if is_interactive_shell(command_line(process)) else []
            with suppress(psutil.Error):
                for number in (*hangup, *signals):
                    process.send_signal(number)
        signalled |= members
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.02)
    return True
