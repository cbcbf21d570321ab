"""Ending the daemon out of the usual order: its database is damaged, its home is lost, or it must restart."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable

from host_agent.base.background import BackgroundTasks
from host_agent.base.claims import LOOK_EVERY
from host_agent.base.home import Home
from host_agent.daemon.home_watch import HomeState, HomeWatch
from host_agent.store.damage import Damaged
from host_agent.upkeep.recovery import repair

log = logging.getLogger(__name__)

_LAST_ANSWERS = 0.2  # seconds for the command that met the damage to hear of it


class AbruptExit:
    """`restart` executes the daemon's command again, and `end_agents` is for a home that was deleted."""

    def __init__(
        self,
        home: Home,
        remove_socket: Callable[[], None],
        restart: Callable[[], None],
        end_agents: Callable[[], Awaitable[None]],
    ) -> None:
        self._home = home
        self._remove_socket = remove_socket
        self._restart = restart
        self._end_agents = end_agents
        self._background = BackgroundTasks()
        self._watch: HomeWatch | None = None  # set once the daemon is listening
        self._is_leaving = False

    def watch_home(self, watch: HomeWatch) -> None:
        async def follow() -> None:
            await self._leave_if_lost(await watch.until_lost())

        self._watch = watch
        self._background.spawn(follow(), "watching the home")

    async def close(self) -> None:
        """The usual way out writes to the home, so this takes a last look at it."""
        if self._watch:
            await self._leave_if_lost(self._watch.look())
        await self._background.close()

    def restart_after(self, delay: float) -> None:
        self._remove_socket()
        if delay:
            asyncio.get_running_loop().call_later(delay, self._restart)
        else:
            self._restart()

    def meet_damage(self, damage: Damaged) -> None:
        if self._is_leaving:
            return
        if self._watch is None:
            self._restart_to_repair(damage, 0)
        elif self._watch.has_database():
            self._restart_to_repair(damage, _LAST_ANSWERS)
        else:
            # The database has gone, and the rest of the home may be about to follow it.
            logging.disable()
            if self._watch.look() is HomeState.IN_PLACE:
                self._remove_socket()
            self._background.spawn(
                self._after_any_deletion(self._watch, damage), "seeing what is left of the home"
            )

    async def _after_any_deletion(self, watch: HomeWatch, damage: Damaged) -> None:
        await asyncio.sleep(LOOK_EVERY)
        await self._leave_if_lost(watch.look())
        self._restart_to_repair(damage, 0)

    def _restart_to_repair(self, damage: Damaged, delay: float) -> None:
        """The next daemon repairs the database. Until then, whatever needs it fails unlogged."""
        log.error("the database is damaged (%s), so the daemon starts again", damage.why)
        logging.disable()
        self._remove_socket()
        if not repair.leave_note(self._home, damage):
            os._exit(1)  # the next one would only meet the same fault, and start again in turn
        self.restart_after(delay)

    async def _leave_if_lost(self, state: HomeState) -> None:
        """The daemon cleans nothing up, because the home's path may be another daemon's by now."""
        if state in (HomeState.IN_PLACE, HomeState.UNKNOWN):
            return
        log.error("the home %s, so the daemon exits", state.value)
        self._is_leaving = True
        if state is HomeState.DELETED:
            await self._end_agents()
        os._exit(int(state is HomeState.AWAY))  # a service tries again only for a disk that may come back
