"""Wiring for pull request watches."""

from host_agent.board.watches.github import GitHub
from host_agent.board.watches.watcher import Watcher
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.watches import Lookout, WatchOperations


def wire(parts: Parts) -> Feature:
    lookout = Lookout(GitHub(parts.settings), parts.remote)
    watcher = Watcher(
        parts.crew.tables, parts.crew.registry, parts.mail.post, parts.network.database, lookout.look
    )
    operations = WatchOperations(
        watcher, parts.board.rights, parts.crew.directory, parts.remote, parts.account
    )
    return Feature([operations, lookout], run=watcher.run, prune=watcher.prune)
