"""Wiring for notes, the board and `context`."""

from host_agent.core import Core
from host_agent.features.notes.board import Board
from host_agent.features.notes.context import BoardContext, ContextOperations
from host_agent.features.notes.handlers import BoardOperations
from host_agent.features.notes.views import BoardViews


def wire(core: Core) -> Board:
    board = Board(core.agents, core.mail, core.reach, core.network, core.settings)
    views = BoardViews(board, core.reach, core.views)
    core.dispatcher.add(
        BoardOperations(board, views, core.targets, core.remote, core.database),
        ContextOperations(core.context_sources, core.targets, core.remote),
    )
    core.context_sources.add(BoardContext(board, views, core.dispatcher.ask).entries)
    core.retention.add(board.prune)
    return board
