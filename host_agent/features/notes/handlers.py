"""The daemon's side of the commands about notes, groups, places and lines."""

from collections.abc import Container

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.base.text import check_body
from host_agent.features.notes.board import Board
from host_agent.features.notes.commands import (
    BoardArrange,
    BoardConnect,
    BoardDelete,
    BoardGroup,
    BoardPlace,
    BoardRename,
    BoardShow,
    NoteAdd,
    NoteDelete,
    NoteEdit,
    NoteList,
    NoteShow,
)
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout, PlaceChange
from host_agent.features.notes.records import (
    DEVICE,
    GROUP,
    NOTE,
    BoardItem,
    Coordinate,
    Length,
    Node,
    name_of,
    type_of,
)
from host_agent.features.notes.results import BoardView, ItemView, LineChange, NodeView, NoteView
from host_agent.features.notes.views import BoardViews
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.results import SharedChange
from host_agent.store.database import Database
from shared.errors import LongwireError, only_a_person


class BoardOperations:
    def __init__(
        self,
        board: Board,
        items: BoardItems,
        layout: Layout,
        rights: TaskRights,
        views: BoardViews,
        remote: Remote,
        database: Database,
    ) -> None:
        self._board = board
        self._items = items
        self._layout = layout
        self._rights = rights
        self._views = views
        self._remote = remote
        self._transaction = database.transaction

    async def note_add(self, call: Call, args: NoteAdd) -> Answer[NoteView]:
        text, task = _text(args.body), await self._rights.synced_to_write(call.caller, args.task)
        readers = [await self._board.find(call.caller, task, each) for each in args.to]
        with self._transaction():
            note = self._items.add(call.caller, task, NOTE, args.name.removeprefix("#"))
            self._items.write(call.caller, note, text)
            for reader in readers:
                self._connect(call.caller, task, *_directed(note, reader))
        return await self._remote.spread(self._views.note(note, call.caller))

    async def note_edit(self, call: Call, args: NoteEdit) -> Answer[NoteView]:
        text, base = _text(args.body), args.base
        task = await self._rights.synced_to_write(call.caller, args.task)
        note = self._items.find(task, args.name, NOTE)
        if args.append:
            text, base = "\n".join(filter(None, (self._items.text_of(note), text))), None
        self._items.write(call.caller, note, text, base=base and _plain(base))
        return await self._remote.spread(self._views.note(note, call.caller))

    async def note_show(self, call: Call, args: NoteShow) -> Answer[NoteView]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        return Answer(self._views.note(self._items.find(task, args.name, NOTE), call.caller))

    async def note_list(self, call: Call, args: NoteList) -> Answer[list[NoteView]]:
        items = self._items.of_task(await self._rights.synced_to_read(call.caller, args.task)).values()
        return Answer(self._views.notes([item for item in items if item.type == NOTE], call.caller))

    async def note_delete(self, call: Call, args: NoteDelete) -> Answer[ItemView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        return await self._delete(call, self._items.find(task, args.name, NOTE))

    async def board_show(self, call: Call, args: BoardShow) -> Answer[BoardView]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        return Answer(self._views.board(call.caller, task))

    async def board_group(self, call: Call, args: BoardGroup) -> Answer[ItemView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        members = [await self._board.find(call.caller, task, each) for each in args.member]
        with self._transaction():
            group = self._items.add(call.caller, task, GROUP, args.name.removeprefix("#"))
            for node in members:
                self._layout.place(call.caller, task, node.id, _moved_into(call.caller, node, group))
        return await self._remote.spread(self._views.item(group))

    async def board_place(self, call: Call, args: BoardPlace) -> Answer[NodeView]:
        if (args.group and args.no_group) or not (args.at or args.size or args.group or args.no_group):
            raise LongwireError("usage", "Give --at X,Y, --size W,H, or one of --group and --no-group.")
        changes = _corner(args.at) if args.at else PlaceChange()
        if args.size:
            changes |= _size(args.size)
        task = await self._rights.synced_to_write(call.caller, args.task)
        node = await self._board.find(call.caller, task, args.name)
        if args.group or args.no_group:
            home = self._items.find(task, args.group, GROUP) if args.group else None
            changes = _moved_into(call.caller, node, home) | changes
        self._place(call.caller, node, changes, self._items.all())
        return await self._remote.spread(self._views.node(node))

    async def board_arrange(self, call: Call, args: BoardArrange) -> Answer[BoardView]:
        if not args.put:
            raise LongwireError("usage", "Give --put NAME=X,Y for each thing that is to move.")
        corners = {name: _corner(at) for name, _, at in (each.rpartition("=") for each in args.put)}
        task = await self._rights.synced_to_write(call.caller, args.task)
        items = {item.id: item for item in self._items.of_task(task).values()}
        nodes = [items.get(name) or await self._board.find(call.caller, task, name) for name in corners]
        with self._transaction():
            for node, corner in zip(nodes, corners.values(), strict=True):
                self._place(call.caller, node, corner, items)
        return await self._remote.spread(self._views.board(call.caller, task))

    async def board_connect(self, call: Call, args: BoardConnect) -> Answer[LineChange]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        ends = _directed(
            await self._board.find(call.caller, task, args.source),
            await self._board.find(call.caller, task, args.target),
        )
        if not args.remove:
            self._connect(call.caller, task, *ends)
        elif line := self._layout.line(ends[0].id, ends[1].id):
            self._rights.check_may_delete(call.caller, line.by.id, "that line")
            self._layout.erase(call.caller, line)
        else:
            raise LongwireError(
                "unknown_item",
                f"No line goes from {args.source[:40]} to {args.target[:40]}. See `longwire board show`.",
            )
        return await self._remote.spread(
            LineChange(**self._views.line(*ends), **SharedChange(), removed=args.remove)
        )

    async def board_rename(self, call: Call, args: BoardRename) -> Answer[ItemView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        item = self._items.find(task, args.name)
        _check_may_handle(call.caller, item, "rename a device")
        return await self._remote.spread(
            self._views.item(self._items.rename(call.caller, item, args.new_name))
        )

    async def board_delete(self, call: Call, args: BoardDelete) -> Answer[ItemView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        return await self._delete(call, self._items.find(task, args.name))

    async def _delete(self, call: Call, item: BoardItem) -> Answer[ItemView]:
        if item.type == DEVICE:
            raise LongwireError("usage", f"{item.name} is a device. Use `longwire device remove`.")
        self._rights.check_may_delete(call.caller, item.creator.id, item.name)
        shown = self._views.item(item)
        self._items.delete(call.caller, item)
        shown["deleted"] = True
        return await self._remote.spread(shown)

    def _connect(self, editor: Party, task: str, source: Node, target: Node) -> None:
        if source.id == target.id:
            raise LongwireError("usage", "A line needs two different ends. Name another.")
        _check_may_handle(editor, source, "draw a line to a device")
        # A line that exists may be from a host whose lines don't hold where its target is. So draw it again.
        line = self._layout.line(source.id, target.id)
        if editor.is_person or line not in self._layout.lines_that_hold_here():
            self._layout.draw(editor, task, source.id, target.id, drives=type_of(source) == DEVICE)

    def _place(self, editor: Party, node: Node, changes: PlaceChange, items: Container[str]) -> None:
        """A place that counts from the corner of a group that has gone is forgotten."""
        placement = self._layout.placement(node.id)
        if placement and placement.group and placement.group not in items:
            changes = _moved_into(editor, node, None) | changes
        self._layout.place(editor, node.task, node.id, changes)


def _text(body: bytes) -> str:
    return _plain(check_body(body).decode()) if body else ""


def _plain(text: str) -> str:
    """A base and a text are both cleaned, or their lines would differ where the editor changed nothing."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")


def _directed(source: Node, target: Node) -> tuple[Node, Node]:
    """A device is always a line's source, so that there is only one line to remove."""
    return (target, source) if type_of(target) == DEVICE else (source, target)


def _moved_into(editor: Party, node: Node, group: BoardItem | None) -> PlaceChange:
    if group and type_of(node) == GROUP:
        raise LongwireError("usage", f"A group can't be inside another. Leave {name_of(node)} out.")
    if group:
        _check_may_handle(editor, node, "put a device in a group")
    return {"group": group.id if group else None, "x": None, "y": None}


def _check_may_handle(editor: Party, node: Node, deed: str) -> None:
    """Only a person handles a device, since a line to one lets an agent act and not only read."""
    if type_of(node) == DEVICE and not editor.is_person:
        raise only_a_person(deed)


def _corner(text: str) -> PlaceChange:
    x, y = convert(_pair(text, "place"), tuple[Coordinate, Coordinate], "The place")
    return {"x": x, "y": y}


def _size(text: str) -> PlaceChange:
    width, height = convert(_pair(text, "size"), tuple[Length, Length], "The size")
    return {"width": width, "height": height}


def _pair(text: str, what: str) -> tuple[int, int]:
    try:
        first, second = map(int, text.split(","))
    except ValueError:
        raise LongwireError(
            "usage", f"{text[:40]!r} is not a {what}. Give two whole numbers, as 300,200."
        ) from None
    return first, second
