"""Wiring for notes, the board and `context`."""

from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.context import ContextOperations
from host_agent.operations.board.items import BoardOperations
from host_agent.operations.board.views import BoardViews


def wire(parts: Parts) -> Feature:
    board, targets, remote = parts.board, parts.targets, parts.remote
    views = BoardViews(board, parts.reach, parts.views)
    handlers = (
        BoardOperations(board, views, targets, remote, parts.network.database),
        ContextOperations(board, views, targets, remote, parts.dispatcher.ask),
    )
    return Feature(handlers, prune=board.prune)
