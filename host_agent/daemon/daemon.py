"""Joining the host's parts together, serving its socket, and shutting down."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from contextlib import closing, suppress

from host_agent.access.callers import Callers
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.agents.crew import Crew
from host_agent.agents.environment import install_command
from host_agent.base.channel import Channel, StreamChannel
from host_agent.base.clock import now
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks
from host_agent.daemon.handlers import build_dispatcher
from host_agent.integrations.skill.copies import refresh_skill
from host_agent.link.calls import Calls
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.office.office import Office
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.teamwork.team import Team

log = logging.getLogger(__name__)

_PRUNE_EVERY = 3600.0


async def serve(home: Home, on_listening: Callable[[], None]) -> None:
    settings = SettingsFile(home.settings)
    settings.load()
    with closing(Database(home.database)) as database:
        await _Daemon(home, settings, Network(database, EventLog(database), home.keys)).run(on_listening)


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

    async def run(self, on_listening: Callable[[], None]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        install_command(self._home)
        refresh_skill(self._home)
        await self._crew.supervisor.reconnect()
        self._mail.start(self._tasks)
        self._team.start(self._tasks)
        self._crew.kinship.catch_up()
        self._tasks.keep(self._reach.publish_terms, "publishing this host's terms")
        self._network.link.start()
        self._tasks.keep(self._prune, "pruning")
        self._tasks.spawn(self._office.reopen(), "opening the office again")
        self._remove_socket()
        server = await asyncio.start_unix_server(self._accept, self._home.socket, backlog=1024)
        log.info("daemon %d is listening", os.getpid())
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
        peer = writer.get_extra_info("socket")
        serving = self._dispatcher.serve(
            StreamChannel(reader, writer),
            lambda request: self._callers.identify(peer, request.token, request.join_as, request.cwd),
        )
        self._tasks.spawn(serving, "a command")

    async def _serve_the_person(self, channel: Channel) -> None:
        await self._dispatcher.serve_the_person(channel)

    def _accept_call(self, host: str, channel: Channel) -> None:
        self._tasks.spawn(self._dispatcher.serve_host(host, channel), "a call from another host")

    async def _prune(self) -> None:
        while True:
            keep = self._settings.current.history.keep_millis
            self._calls.prune()
            self._office.prune(now() - keep)
            self._team.prune(now() - keep)
            self._network.events.prune(now() - keep)
            while self._mail.prune(keep):
                await asyncio.sleep(0.01)
            await asyncio.sleep(_PRUNE_EVERY)

    def _remove_socket(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._home.socket)
