"""Wiring for notes, the board and `context`."""

from typing import NamedTuple

from host_agent.core import Core
from host_agent.features.notes import commands
from host_agent.features.notes.board import ADOPT_BOARD, Board
from host_agent.features.notes.context import ContextOperations
from host_agent.features.notes.handlers import BoardOperations
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import DROP_REMOVED_LINE, LAPSE_DEVICE_LINES, Layout
from host_agent.features.notes.mentions import Mentions
from host_agent.features.notes.views import BoardViews
from host_agent.link.account import HERE, HostWasRevoked
from host_agent.operations.binding import handle
from host_agent.store.gap import DatabaseWasRestored, gap_end


class BoardParts(NamedTuple):
    """What the wiring of other features may build on."""

    board: Board
    items: BoardItems
    layout: Layout
    views: BoardViews


def wire(core: Core) -> BoardParts:
    tables, directory, rights = core.network.tables, core.agents.directory, core.task_rights
    items = BoardItems(tables, core.account, core.database)
    layout = Layout(tables, core.reach, core.events, gap_end(core.database))
    board = Board(items, layout, directory, core.targets)
    mentions = Mentions(items, directory, core.mail.ledger)
    views = BoardViews(board, items, layout, rights, core.reach, core.views)

    follow_ups = core.follow_ups
    follow_ups.handle(ADOPT_BOARD, board.adopt)
    follow_ups.after(
        HostWasRevoked, ADOPT_BOARD, lambda event: event.host, when=lambda event: event.host != HERE
    )
    follow_ups.handle(DROP_REMOVED_LINE, layout.drop_if_removed)
    follow_ups.after(layout.line_changes, DROP_REMOVED_LINE, lambda change: change.id)
    # An older copy of this home must not bring back a line that was removed.
    core.events.listen(layout.line_changes, lambda _: core.network.link.clone_guard.move_on())
    follow_ups.handle(LAPSE_DEVICE_LINES, lambda _: layout.lapse_device_lines())
    follow_ups.after(DatabaseWasRestored, LAPSE_DEVICE_LINES, lambda _: None)

    handlers = BoardOperations(board, items, layout, rights, views, core.remote, core.database)
    context = ContextOperations(
        board, mentions, views, core.context_sources, core.targets, core.remote, core.dispatcher.perform
    )
    core.dispatcher.add(
        handle(commands.ReadContext, context.context),
        handle(commands.NoteAdd, handlers.note_add),
        handle(commands.NoteEdit, handlers.note_edit),
        handle(commands.NoteShow, handlers.note_show),
        handle(commands.NoteList, handlers.note_list),
        handle(commands.NoteDelete, handlers.note_delete),
        handle(commands.BoardShow, handlers.board_show),
        handle(commands.BoardGroup, handlers.board_group),
        handle(commands.BoardPlace, handlers.board_place),
        handle(commands.BoardArrange, handlers.board_arrange),
        handle(commands.BoardConnect, handlers.board_connect),
        handle(commands.BoardRename, handlers.board_rename),
        handle(commands.BoardDelete, handlers.board_delete),
    )
    core.mail.prompts.add_remark(mentions.remark)
    core.retention.add(board.prune)
    return BoardParts(board, items, layout, views)
