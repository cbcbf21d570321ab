"""The daemon's life: the order in which its parts start and stop, and starting again after damage."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from contextlib import closing
from functools import partial

from host_agent.access.caller_programs import RunningPrograms
from host_agent.access.callers import Callers
from host_agent.agents.environment import install_command
from host_agent.base import upgrade
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.core import Core, wire_core
from host_agent.daemon.abrupt_exit import AbruptExit
from host_agent.daemon.features import wire_features
from host_agent.daemon.home_watch import HomeWatch
from host_agent.daemon.listener import Listener
from host_agent.features import catalog
from host_agent.features.stored_rows import ROW_SHAPES
from host_agent.link.clone_guard import RestartNeeded
from host_agent.link.identity import load_keys
from host_agent.link.parts import wire_link
from host_agent.store.damage import Damaged
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.upkeep.recovery import repair
from shared.codec import Malformed

log = logging.getLogger(__name__)

_FIRST_WORD = 2.0  # seconds for the relay to say that this home is behind, before any command is taken


async def serve(home: Home, code: str, on_listening: Callable[[], None], restart: Callable[[], None]) -> bool:
    """Returns whether the daemon stopped to make way for an upgrade."""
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
    load_keys(home.keys)  # a newer release's keys are refused before the database is migrated
    stop = _StopRequest()
    with closing(Database(home.database)) as database:
        try:
            network = wire_link(
                database, EventLog(database, partial(repair.reports, home)), home.keys, settings
            )
            core = wire_core(home, settings, network, catalog.declarations())
            wire_features(core, stop.set)
        except Malformed as error:
            raise Damaged(home.database, f"a row can't be read: {error}") from None
        core.dispatcher.require_handlers(catalog.operations().values())
        listener = _wire_listener(core)
        abrupt_exit = AbruptExit(home, listener.remove_socket, restart, partial(_end_agents, core))
        database.on_damage(abrupt_exit.meet_damage)
        core.events.listen(RestartNeeded, lambda event: abrupt_exit.restart_after(event.delay))
        stop.listen_for_signals()

        install_command(home)
        watch = HomeWatch(home)
        await core.start()
        if network.link.clone_guard.is_unconfirmed:
            await network.link.first_try(_FIRST_WORD)
        core.background.keep(core.upkeep.housekeeping.run, "housekeeping")
        listener.remove_socket()
        upgrade.leave_stamp(home, code)
        server = await listener.listen()
        log.info("daemon %d is listening", os.getpid())
        abrupt_exit.watch_home(watch)
        on_listening()
        core.upkeep.resumer.begin()
        try:
            await stop.wait()
        finally:
            server.close()
            await abrupt_exit.close()
            listener.remove_socket()
            await core.stop()
            log.info("daemon %d has stopped", os.getpid())
    return stop.is_for_upgrade


class _StopRequest(asyncio.Event):
    is_for_upgrade = False

    def listen_for_signals(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self.set)
        loop.add_signal_handler(upgrade.RESTART, self._make_way)

    def _make_way(self) -> None:
        log.info("Longwire has been upgraded, so the daemon starts again")
        self.is_for_upgrade = not self.is_set()
        self.set()


def _wire_listener(core: Core) -> Listener:
    programs = RunningPrograms()
    programs.track()
    callers = Callers(core.agents.registry, core.agents.supervisor, core.agents.lifecycle, programs)
    listener = Listener(core.home.socket, callers, core.requests, core.background)
    core.network.calls.on_call(listener.accept_call)
    return listener


async def _end_agents(core: Core) -> None:
    await core.background.close()
    await core.follow_ups.close()
    supervisor = core.agents.supervisor
    await asyncio.gather(*map(supervisor.end, supervisor.by_holder().values()), return_exceptions=True)
