"""Wiring for notes, the board and `context`."""

from host_agent.core import Core
from host_agent.features.notes.board import Board
from host_agent.features.notes.context import ContextOperations
from host_agent.features.notes.handlers import BoardOperations
from host_agent.features.notes.views import BoardViews


def wire(core: Core) -> Board:
    board = Board(core.agents, core.mail, core.reach, core.network, core.settings)
    views = BoardViews(board, core.reach, core.views)
    core.dispatcher.add(
        BoardOperations(board, views, core.targets, core.remote, core.database),
        ContextOperations(board, views, core.targets, core.remote, core.dispatcher.ask),
    )
    core.retention.add(board.prune)
    return board
