"""Wiring for pull request watches."""

from host_agent.core import Core
from host_agent.features.watches.github import GitHub
from host_agent.features.watches.handlers import Lookout, WatchOperations
from host_agent.features.watches.watcher import Watcher


def wire(core: Core) -> None:
    agents = core.agents
    lookout = Lookout(GitHub(core.settings), core.remote)
    watcher = Watcher(agents.tables, agents.registry, core.mail.mailer, core.database, lookout.look)
    core.dispatcher.add(
        WatchOperations(watcher, core.task_rights, agents.directory, core.remote, core.account), lookout
    )
    core.lifetime.keep(watcher.run, "watches")
    core.retention.add(watcher.prune)
