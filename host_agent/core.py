"""The host's core, joined up. Only wiring holds this: each part is given the few things that it uses."""

from collections.abc import Collection

from host_agent.access.admission import Admission
from host_agent.access.paths import PathChecks
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.access.task_rights import TaskRights
from host_agent.agents.parts import wire_agents
from host_agent.base.background import BackgroundTasks
from host_agent.base.claims import update_claim
from host_agent.base.home import Home
from host_agent.base.lifetime import Lifetime
from host_agent.base.settings import SettingsFile
from host_agent.base.spec import Declaration
from host_agent.link.parts import LinkParts
from host_agent.mail.parts import MailParts
from host_agent.operations.context import ContextSources
from host_agent.operations.dispatcher import Dispatcher
from host_agent.operations.launching import Launching
from host_agent.operations.listing import Listing
from host_agent.operations.readiness import Readiness
from host_agent.operations.remote import Remote
from host_agent.operations.requests import RequestServer
from host_agent.operations.views import Views
from host_agent.operations.waits import Waits
from host_agent.store.gap import PUBLISH_RESTORE, DatabaseWasRestored
from host_agent.upkeep.parts import UpkeepParts


class Core:
    def __init__(
        self, home: Home, settings: SettingsFile, network: LinkParts, operations: Collection[Declaration]
    ) -> None:
        self.home = home
        self.settings = settings
        self.database = network.database
        self.events = network.events
        self.follow_ups = network.follow_ups
        self.background = BackgroundTasks()
        self.lifetime = Lifetime(self.background)

        self.follow_ups.handle(PUBLISH_RESTORE, lambda _: self.events.publish(DatabaseWasRestored()))

        self.network = network
        self.account = account = network.account
        self.calls = network.calls

        self.agents = agents = wire_agents(home, settings, network, self.lifetime, operations)

        self.reach = reach = Reach(agents.directory, network.permissions, account, settings)
        self.targets = targets = Targets(agents.directory, account, network.link, reach)
        self.admission = Admission(
            agents.registry, agents.directory, agents.kinds, agents.tasks, reach, settings
        )
        self.paths = PathChecks(agents.registry, agents.kinds, agents.file_checks)
        self.task_rights = TaskRights(agents.tasks, reach, settings)
        policy = Policy(reach, agents.directory, agents.kinds, settings)

        self.mail = mail = MailParts(agents, network, policy, settings, self.lifetime)

        self.remote = remote = Remote(
            network.calls,
            network.link,
            account,
            agents.directory,
            network.tables,
            network.confirmation,
            network.permissions,
            reach,
        )
        self.views = views = Views(account, agents.directory, mail.ledger, mail.snapshot_guard)
        self.listing = Listing(agents.directory, agents.tasks, reach, views, account)
        self.waits = Waits(mail, views, network)
        self.context_sources = ContextSources(mail.ledger)
        self.launching = Launching(agents.lifecycle, agents.supervisor, self.admission, settings)
        self.readiness = Readiness(
            agents.registry,
            agents.supervisor,
            agents.lifecycle,
            agents.kinds,
            views,
            account,
            self.events,
            self.background,
        )
        self.dispatcher = Dispatcher(targets, policy, remote)
        self.requests = RequestServer(
            self.dispatcher,
            paths=self.paths,
            reach=reach,
            permissions=network.permissions,
            directory=agents.directory,
            remote=remote,
            gate=mail.gate,
            events=network.events,
        )

        self.upkeep = UpkeepParts(home, settings, network, agents, mail.pruner)
        self.retention = self.upkeep.retention

    async def start(self) -> None:
        """The features must be wired by now."""
        self.mail.recover()
        self.upkeep.spares.check_files()
        self.upkeep.resumer.notice_reboot()
        await self.agents.supervisor.reconnect()
        self.background.keep(self.network.permissions.keep_reviewing, "watching the `hosts` setting")
        self.lifetime.start()
        self.follow_ups.start()
        self.network.link.start()

    async def stop(self) -> None:
        """The agents live on in their holders."""
        self.upkeep.resumer.note_stop()
        await self.lifetime.stop()
        await self.follow_ups.close()
        await self.network.link.close()
        update_claim(self.home, in_use=bool(self.agents.supervisor.by_holder()))
        await self.agents.supervisor.disconnect()
