"""The daemon's life: the order in which its parts start and stop, and starting again after damage."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from host_agent.access.caller_programs import RunningPrograms
from host_agent.access.callers import Callers
from host_agent.agents.environment import install_command
from host_agent.base import upgrade
from host_agent.base.background import BackgroundTasks
from host_agent.base.claims import LOOK_EVERY, update_claim
from host_agent.base.home import Home
from host_agent.base.owners import neighbours
from host_agent.base.settings import SettingsFile
from host_agent.core import Core
from host_agent.daemon.features import wire_features
from host_agent.daemon.home_watch import Fate, HomeWatch
from host_agent.daemon.listener import Listener
from host_agent.features import catalog
from host_agent.features.stored_rows import ROW_SHAPES
from host_agent.link.clone_guard import RestartNeeded
from host_agent.link.identity import load_keys
from host_agent.link.parts import LinkParts
from host_agent.store.damage import Damaged
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import EventLog
from host_agent.upkeep.recovery import repair
from shared.codec import Malformed

log = logging.getLogger(__name__)

_LAST_ANSWERS = 0.2  # for the command that met the damage to hear of it
_FIRST_WORD = 2.0  # for the relay to say that this home is behind, before any command is taken


async def serve(home: Home, code: str, on_listening: Callable[[], None], restart: Callable[[], None]) -> bool:
    """Whether it stopped to make way for an upgrade."""
    settings = SettingsFile(home.settings)
    settings.load()
    run = partial(_serve, home, settings, code, on_listening, restart)
    # The second repair is for a row that looked sound in the first, and still keeps the daemon from starting.
    for salvage in (True, False):
        try:
            repair.check(home)
            return await run()
        except Damaged as damage:
            repair.repair(home, damage, ROW_SHAPES, salvage=salvage)
    return await run()


async def _serve(
    home: Home,
    settings: SettingsFile,
    code: str,
    on_listening: Callable[[], None],
    restart: Callable[[], None],
) -> bool:
    load_keys(home.keys)  # a newer release's are refused before the database is migrated
    with closing(Database(home.database)) as database:
        try:
            daemon = _Daemon(
                home,
                settings,
                LinkParts(database, EventLog(database, partial(repair.reports, home)), home.keys, settings),
            )
        except Malformed as error:
            raise Damaged(home.database, f"a row can't be read: {error}") from None
        await daemon.run(code, on_listening, restart)
        return daemon.is_replaced


class _Daemon:
    def __init__(self, home: Home, settings: SettingsFile, network: LinkParts) -> None:
        core = Core(home, settings, network, catalog.declarations())
        self._home, self._network, self._tasks, self._lifetime = home, network, core.background, core.lifetime
        self._crew = crew = core.agents
        self._mail = core.mail
        self._upkeep = core.upkeep
        self._stopping = asyncio.Event()
        self._watching = BackgroundTasks()
        self.is_replaced = False
        wire_features(core, self._stopping.set)
        core.dispatcher.require_handlers(catalog.operations().values())
        programs = RunningPrograms()
        programs.track()
        callers = Callers(crew.registry, crew.supervisor, crew.lifecycle, programs)
        self._listener = Listener(home.socket, callers, core.calls, core.requests, core.background)
        self._meet_damage: Callable[[Damaged], None] = lambda _: None  # it depends on how far the daemon is

    async def run(self, code: str, on_listening: Callable[[], None], restart: Callable[[], None]) -> None:
        self._meet_damage = partial(self._abandon, restart, 0)
        self._network.database.on_damage(lambda damage: self._meet_damage(damage))
        self._network.events.listen(RestartNeeded, partial(self._start_over, restart))
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        asyncio.get_running_loop().add_signal_handler(upgrade.RESTART, self._make_way)
        self._mail.recover()
        self._upkeep.spares.check_files()
        install_command(self._home)
        watch = HomeWatch(self._home)
        self._introduce_home()
        self._upkeep.resumer.notice_reboot()
        await self._crew.supervisor.reconnect()
        self._tasks.keep(self._network.permissions.keep_reviewing, "watching the `hosts` setting")
        self._lifetime.start()
        self._network.follow_ups.start()
        self._network.link.start()
        if self._network.link.clone_guard.is_unconfirmed:
            await self._network.link.first_try(_FIRST_WORD)
        self._tasks.keep(self._upkeep.housekeeping.run, "housekeeping")
        self._listener.remove_socket()
        upgrade.leave_stamp(self._home, code)
        server = await self._listener.listen()
        log.info("daemon %d is listening", os.getpid())
        self._meet_damage = partial(self._on_damage, watch, restart)
        self._watching.spawn(self._follow_home(watch), "watching the home")
        on_listening()
        self._upkeep.resumer.begin()
        try:
            await self._stopping.wait()
        finally:
            server.close()
            await self._leave_if_lost(watch.look())
            await self._watching.close()
            self._listener.remove_socket()
            self._upkeep.resumer.note_stop()
            await self._lifetime.stop()
            await self._network.follow_ups.close()
            await self._network.link.close()
            update_claim(self._home, in_use=bool(self._crew.supervisor.by_holder()))
            await self._crew.supervisor.disconnect()
            log.info("daemon %d has stopped", os.getpid())

    def _make_way(self) -> None:
        log.info("Longwire has been upgraded, so the daemon starts again")
        self.is_replaced = not self._stopping.is_set()
        self._stopping.set()

    def _start_over(self, restart: Callable[[], None], event: RestartNeeded) -> None:
        self._listener.remove_socket()
        _restart_after(restart, event.delay)

    def _introduce_home(self) -> None:
        """Once: this machine may be one that had a home here, and has changed past recognition."""
        if self._home.root == self._home.service_root or self._network.database.get("introduced", bool):
            return
        if others := neighbours(self._home.service_root, self._home.root):
            with suppress(StorageFailed):
                self._network.database.put("introduced", True)
                self._network.events.announce(
                    "own_home",
                    f"Machines share this disk, so this one is a host of its own, in {self._home.root}. If "
                    f"another home here was this machine's, such as {others[0]}, delete the new one and run "
                    "`longwire up --take-over` with LONGWIRE_HOME set to the old.",
                )

    async def _follow_home(self, watch: HomeWatch) -> None:
        await self._leave_if_lost(await watch.until_lost())

    async def _leave_if_lost(self, fate: Fate) -> None:
        """It exits abruptly, because the home's path may be another daemon's by now."""
        if fate in (Fate.IN_PLACE, Fate.UNKNOWN):
            return
        log.error("the home %s, so the daemon exits", fate.value)
        self._meet_damage = lambda _: None
        if fate is Fate.DELETED:
            await self._tasks.close()
            await self._network.follow_ups.close()
            supervisor = self._crew.supervisor
            await asyncio.gather(
                *map(supervisor.end, supervisor.by_holder().values()), return_exceptions=True
            )
        os._exit(int(fate is Fate.AWAY))  # a service tries again only for a disk that may come back

    def _on_damage(self, watch: HomeWatch, restart: Callable[[], None], damage: Damaged) -> None:
        async def after_any_deletion() -> None:
            await asyncio.sleep(LOOK_EVERY)
            await self._leave_if_lost(watch.look())
            self._abandon(restart, 0, damage)

        if watch.has_database():
            self._abandon(restart, _LAST_ANSWERS, damage)
            return
        logging.disable()
        if watch.look() is Fate.IN_PLACE:
            self._listener.remove_socket()
        # The database has gone, and the rest of the home may be about to follow it.
        self._watching.spawn(after_any_deletion(), "seeing what is left of the home")

    def _abandon(self, restart: Callable[[], None], delay: float, damage: Damaged) -> None:
        """The next daemon repairs the database. Until then, whatever needs it fails unlogged."""
        log.error("the database is damaged (%s), so the daemon starts again", damage.why)
        logging.disable()
        self._listener.remove_socket()
        if not repair.leave_note(self._home, damage):
            os._exit(1)  # the next one would only meet the same fault, and start again in turn
        _restart_after(restart, delay)


def _restart_after(restart: Callable[[], None], delay: float) -> None:
    if delay:
        asyncio.get_running_loop().call_later(delay, restart)
    else:
        restart()
