"""The parts that look after agents, joined up."""

from host_agent.agents.chat.copies import Copies
from host_agent.agents.directory import Directory
from host_agent.agents.file_checks import FileChecks
from host_agent.agents.files import AgentFiles
from host_agent.agents.known_kinds import KnownKinds
from host_agent.agents.launcher import Launcher
from host_agent.agents.leftovers import Leftovers
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.pauses import Pauses
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.agents.stop_cascade import StopCascade
from host_agent.agents.supervisor import Supervisor
from host_agent.agents.tasks import TaskList
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.link.parts import LinkParts


class AgentParts:
    def __init__(self, home: Home, settings: SettingsFile, network: LinkParts) -> None:
        self.registry = Registry(network.database, network.events)
        self.permissions = network.permissions
        self.directory = Directory(self.registry, self.permissions, network)
        self.kinds = KnownKinds(settings)
        self.files = AgentFiles(home, self.registry, self.kinds)
        self.files.follow_home()  # before anything reads a transcript
        self.copies = Copies(self.registry, network)
        network.events.listen(OwnCardChanged, lambda event: self.files.mend_history(event.agent))
        self.file_checks = FileChecks(home.check_socket, self.registry)
        self.launcher = Launcher(home, settings, self.registry, self.kinds, self.copies, self.file_checks)
        self.supervisor = Supervisor(self.registry, self.kinds, self.launcher)
        self.pauses = Pauses(self.registry, self.supervisor, settings, network.events)
        self.tables = network.tables
        self.tasks = TaskList(self.tables, self.directory, self.permissions, network.pending)
        self.leftovers = Leftovers(home, self.registry, self.supervisor, network.events)
        self.lifecycle = Lifecycle(
            self.registry,
            self.directory,
            self.kinds,
            self.files,
            self.launcher,
            self.supervisor,
            self.leftovers,
            settings,
        )
        self.stop_cascade = StopCascade(self.registry, self.directory, self.lifecycle, network.events)

    async def flush(self) -> None:
        """Wait, briefly, until the relay has all that other hosts should know."""
        await self.directory.flush()
        await self.tables.flush()
