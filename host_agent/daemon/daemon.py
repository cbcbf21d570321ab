"""Joining the host's parts together, serving its socket, and shutting down."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from host_agent.access.callers import Callers
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.agents.crew import Crew
from host_agent.agents.environment import install_command
from host_agent.base.channel import Channel, Closed, StreamChannel
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks
from host_agent.daemon.handlers import build_dispatcher
from host_agent.daemon.recovery import repair
from host_agent.daemon.recovery.spares import Spares
from host_agent.daemon.retention import Retention
from host_agent.daemon.seats import MeteredChannel, Seats
from host_agent.integrations.skill.copies import refresh_skill
from host_agent.link.calls import Calls
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.office.office import Office
from host_agent.store.damage import Damaged
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.teamwork.team import Team
from shared.codec import Malformed
from shared.errors import LongwireError

log = logging.getLogger(__name__)

_LAST_ANSWERS = 0.2  # for the command that met the damage to hear of it


async def serve(home: Home, on_listening: Callable[[], None], restart: Callable[[], None]) -> None:
    settings = SettingsFile(home.settings)
    settings.load()
    # The second repair is for a row that looked sound in the first, and still keeps the daemon from starting.
    for salvage in (True, False):
        try:
            repair.check(home)
            await _serve(home, settings, on_listening, restart)
            return
        except Damaged as damage:
            repair.repair(home, damage, salvage=salvage)
    await _serve(home, settings, on_listening, restart)


async def _serve(
    home: Home, settings: SettingsFile, on_listening: Callable[[], None], restart: Callable[[], None]
) -> None:
    with closing(Database(home.database)) as database:
        try:
            daemon = _Daemon(home, settings, Network(database, EventLog(database), home.keys))
        except Malformed as error:
            raise Damaged(home.database, f"a row can't be read: {error}") from None
        await daemon.run(on_listening, restart)


class _Daemon:
    def __init__(self, home: Home, settings: SettingsFile, network: Network) -> None:
        self._home = home
        self._settings = settings
        self._network = network
        self._tasks = Tasks()
        self._stopping = asyncio.Event()
        self._crew = crew = Crew(home, settings, network)
        self._reach = reach = Reach(crew.directory, crew.tables, network.account, settings)
        policy = Policy(reach, crew, settings)
        self._mail = mail = Mail(crew, network, policy, settings)
        self._team = team = Team(crew, mail, network, settings)
        self._office = office = Office(crew, mail, team, reach, network, settings, self._serve_the_person)
        self._calls = Calls(network)
        self._callers = Callers(crew.registry, crew.supervisor, crew.lifecycle)
        self._dispatcher = build_dispatcher(
            home,
            crew,
            mail,
            team,
            office,
            network,
            self._calls,
            reach,
            policy,
            settings,
            self._tasks,
            self._stopping.set,
        )
        self._calls.on_call(self._accept_call)
        self._seats = Seats()
        self._retention = Retention(crew, mail, team, office, self._calls, network, settings)
        self._spares = Spares(home, network, crew.registry)
        network.events.standing_news = partial(repair.reports, home)

    async def run(self, on_listening: Callable[[], None], restart: Callable[[], None]) -> None:
        self._network.database.on_damage = partial(self._abandon, restart, 0)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        self._spares.catch_up()
        install_command(self._home)
        refresh_skill(self._home)
        await self._crew.supervisor.reconnect()
        self._mail.start(self._tasks)
        self._team.start(self._tasks)
        self._crew.kinship.catch_up()
        self._tasks.keep(self._reach.publish_terms, "publishing this host's terms")
        self._network.link.start()
        self._tasks.keep(self._retention.run, "pruning")
        self._tasks.spawn(self._office.reopen(), "opening the office again")
        self._remove_socket()
        server = await asyncio.start_unix_server(self._accept, self._home.socket, backlog=1024)
        log.info("daemon %d is listening", os.getpid())
        self._network.database.on_damage = partial(self._abandon, restart, _LAST_ANSWERS)
        on_listening()
        try:
            await self._stopping.wait()
        finally:
            server.close()
            self._remove_socket()
            await self._office.close()
            await self._tasks.close()
            await self._team.foreman.close()
            await self._crew.kinship.close()
            await self._network.link.close()
            await self._crew.supervisor.disconnect()
            log.info("daemon %d has stopped", os.getpid())

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.spawn(self._serve_command(reader, writer), "a command")

    async def _serve_command(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            try:
                origin = await self._callers.locate(writer.get_extra_info("socket"))
                with self._seats.take(origin) as share:
                    await self._dispatcher.serve(
                        MeteredChannel(reader, writer, share),
                        lambda request: self._callers.identify(
                            origin, request.token, request.join_as, request.cwd
                        ),
                    )
            except LongwireError as refusal:
                with suppress(Closed):
                    await StreamChannel(reader, writer).send(refusal.as_json())

    async def _serve_the_person(self, channel: Channel) -> None:
        await self._dispatcher.serve_the_person(channel)

    def _accept_call(self, host: str, channel: Channel) -> None:
        self._tasks.spawn(self._dispatcher.serve_host(host, channel), "a call from another host")

    def _abandon(self, restart: Callable[[], None], delay: float, damage: Damaged) -> None:
        """The next daemon repairs the database. Until then, whatever needs it fails unlogged."""
        log.error("the database is damaged (%s), so the daemon starts again", damage.why)
        logging.disable()
        self._remove_socket()
        if not repair.leave_note(self._home, damage):
            os._exit(1)  # the next one would only meet the same fault, and start again in turn
        if delay:
            asyncio.get_running_loop().call_later(delay, restart)
        else:
            restart()

    def _remove_socket(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._home.socket)
