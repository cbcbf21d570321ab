"""Noticing that the daemon's home has been deleted, has gone elsewhere, or is another machine's now."""

import asyncio
import errno
import os
from contextlib import suppress
from enum import Enum
from pathlib import Path

from host_agent.agents.environment import command_path
from host_agent.base.claims import LOOK_EVERY, update_claim
from host_agent.base.home import Home
from host_agent.base.machine import Machine
from host_agent.base.owners import read_owner


class HomeState(Enum):
    IN_PLACE = "is in place"
    UNKNOWN = "is on a disk that fails, and may recover"
    AWAY = "has been moved or unmounted"
    TAKEN_OVER = "has been taken over by another machine"
    DELETED = "has been deleted"


class HomeWatch:
    """Watches the home. Its deletion ends the agents, so that takes proof.

    Three files must be gone, both from the folder that was opened, wherever that is now, and from the home's
    path, on the file system that it had. A person who clears one stale file doesn't remove all three.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._machine = Machine.here()
        self._folder = os.open(home.root, os.O_RDONLY)
        self._command = os.open(command_path(home), os.O_RDONLY)  # so that no new file gets its inode
        self._device = os.fstat(self._folder).st_dev
        self._parent = os.stat(os.path.dirname(home.service_root))
        paths = (home.lock, home.database, command_path(home))
        self._inodes = {os.path.relpath(path, home.root): os.stat(path).st_ino for path in paths}

    def close(self) -> None:
        os.close(self._folder)
        os.close(self._command)

    async def until_lost(self) -> HomeState:
        """Each look is in a thread, since one at a dead server never returns. Two in a row must agree."""
        last = HomeState.IN_PLACE
        while True:
            await asyncio.sleep(LOOK_EVERY)
            state = await asyncio.to_thread(self.look)
            if state not in (HomeState.IN_PLACE, HomeState.UNKNOWN) and state in (last, HomeState.TAKEN_OVER):
                return state
            last = state
            if state is HomeState.IN_PLACE and self._machine.name != os.uname().nodename:
                self._machine = Machine.here()
                update_claim(self._home, in_use=True)

    def look(self) -> HomeState:
        try:
            if self._has_any(self._home.root):
                return HomeState.TAKEN_OVER if self._is_taken_over() else HomeState.IN_PLACE
            return HomeState.AWAY if self._lives_on() or not self._is_mounted() else HomeState.DELETED
        except OSError:
            return HomeState.UNKNOWN

    def has_database(self) -> bool:
        with suppress(OSError):
            return os.stat(self._home.database).st_ino in self._inodes.values()
        return False

    def _is_taken_over(self) -> bool:
        owner = read_owner(self._home.root)
        return owner is not None and not owner.machine.is_running_as(self._machine)

    def _has_any(self, root: str, folder: int | None = None) -> bool:
        for name, inode in self._inodes.items():
            with suppress(FileNotFoundError, NotADirectoryError):
                if os.stat(os.path.join(root, name), dir_fd=folder).st_ino == inode:
                    return True
        return False

    def _lives_on(self) -> bool:
        try:
            return self._has_any(".", self._folder)
        except OSError as error:
            if error.errno != errno.ESTALE:
                raise
        # NFS says that of a folder that another machine has deleted, but also if its server has lost a disk.
        return not os.path.samestat(self._parent, os.stat(os.path.dirname(self._home.service_root)))

    def _is_mounted(self) -> bool:
        root = Path(self._home.root)
        for folder in (root, *root.parents):
            with suppress(FileNotFoundError, NotADirectoryError):
                return os.stat(folder).st_dev == self._device
        return False
