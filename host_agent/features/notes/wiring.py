"""Wiring for notes, the board and `context`."""

from typing import NamedTuple

from host_agent.core import Core
from host_agent.features.notes.board import Board
from host_agent.features.notes.context import BoardContext, ContextOperations
from host_agent.features.notes.handlers import BoardOperations
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout
from host_agent.features.notes.mentions import Mentions
from host_agent.features.notes.views import BoardViews
from host_agent.link.account import HERE, HostWasRevoked


class BoardParts(NamedTuple):
    """What the wiring of other features may build on."""

    board: Board
    items: BoardItems
    layout: Layout
    views: BoardViews


def wire(core: Core) -> BoardParts:
    tables, directory, rights = core.agents.tables, core.agents.directory, core.task_rights
    items = BoardItems(tables, core.account, core.database)
    layout = Layout(tables, core.reach, core.network)
    board = Board(items, layout, directory, core.targets)
    mentions = Mentions(items, directory, core.mail.ledger)
    views = BoardViews(board, items, layout, rights, core.reach, core.views)

    def host_changed(event: HostWasRevoked) -> None:
        if event.host != HERE:
            board.adopt(event.host)

    core.events.listen_and_write(HostWasRevoked, host_changed)
    core.dispatcher.add(
        BoardOperations(board, items, layout, rights, views, core.remote, core.database),
        ContextOperations(core.context_sources, core.targets, core.remote),
    )
    core.context_sources.add(BoardContext(board, mentions, views, core.dispatcher.ask).entries)
    core.mail.prompts.remarks.append(mentions.remark)
    core.retention.add(board.prune)
    return BoardParts(board, items, layout, views)
