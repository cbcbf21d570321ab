"""Notes, the board and `context`."""

from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board import BoardOperations
from host_agent.operations.board_views import BoardViews
from host_agent.operations.context import ContextOperations


def wire(parts: Parts) -> Feature:
    board, targets, remote = parts.board, parts.targets, parts.remote
    views = BoardViews(board, parts.reach, parts.views)
    handlers = (
        BoardOperations(board, views, targets, remote, parts.network.database),
        ContextOperations(board, views, targets, remote, parts.dispatcher.ask),
    )
    return Feature(handlers, prune=board.prune)
