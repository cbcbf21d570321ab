"""Wiring for pull request watches."""

from host_agent.core import Core
from host_agent.features.watches.github import GitHub
from host_agent.features.watches.handlers import PullReader, WatchOperations
from host_agent.features.watches.watcher import PullWatcher


def wire(core: Core) -> None:
    agents = core.agents
    reader = PullReader(GitHub(core.settings), core.remote)
    watcher = PullWatcher(agents.tables, agents.registry, core.mail.mailer, core.database, reader.look)
    core.dispatcher.add(
        WatchOperations(watcher, core.task_rights, agents.directory, core.remote, core.account), reader
    )
    core.lifetime.keep(watcher.run, "watches")
    core.retention.add(watcher.prune)
