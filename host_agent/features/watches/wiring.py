"""Wiring for pull request watches."""

from host_agent.core import Core
from host_agent.features.watches import commands
from host_agent.features.watches.github import GitHub
from host_agent.features.watches.handlers import PullReader, WatchOperations
from host_agent.features.watches.watcher import PullWatcher
from host_agent.link.tables import changes_of
from host_agent.operations.binding import handle, handle_at_target


def wire(core: Core) -> None:
    agents = core.agents
    reader = PullReader(GitHub(core.settings), core.remote)
    watcher = PullWatcher(core.network.tables, agents.registry, core.mail.mailer, core.database, reader.look)
    handlers = WatchOperations(watcher, core.task_rights, agents.directory, core.remote, core.account)
    core.dispatcher.add(
        handle_at_target(commands.WatchAdd, handlers.watch_add),
        handle(commands.WatchList, handlers.watch_list),
        handle(commands.WatchRemove, handlers.watch_remove),
        handle(commands.LookAtPull, reader.look_at_pull),
    )
    # An older copy of this home must not repeat a watch's news.
    core.events.listen(changes_of("watch"), lambda _: core.network.link.clone_guard.move_on())
    core.lifetime.keep(watcher.run, "watches")
    core.retention.add(watcher.prune)
