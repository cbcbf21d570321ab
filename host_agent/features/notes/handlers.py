"""The daemon's side of the commands about notes, groups, places and lines."""

from collections.abc import Container

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.base.channel import Json
from host_agent.base.text import check_body
from host_agent.features.notes.board import Board
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout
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
from host_agent.features.notes.views import BoardViews
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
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

    async def note_add(self, call: Call, name: str, to: list[str], task: str | None) -> Answer:
        text, task = _text(call), await self._rights.synced_to_write(call.caller, task)
        readers = [await self._board.find(call.caller, task, each) for each in to]
        with self._transaction():
            note = self._items.add(call.caller, task, NOTE, name.removeprefix("#"))
            self._items.write(call.caller, note, text)
            for reader in readers:
                self._connect(call.caller, task, *_directed(note, reader))
        return await self._remote.spread(self._views.note(note, call.caller))

    async def note_edit(
        self, call: Call, name: str, append: bool, base: str | None, task: str | None
    ) -> Answer:
        text = _text(call)
        task = await self._rights.synced_to_write(call.caller, task)
        note = self._items.find(task, name, NOTE)
        if append:
            text, base = "\n".join(filter(None, (self._items.text_of(note), text))), None
        self._items.write(call.caller, note, text, base=base and _plain(base))
        return await self._remote.spread(self._views.note(note, call.caller))

    async def note_show(self, call: Call, name: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_read(call.caller, task)
        return Answer(self._views.note(self._items.find(task, name, NOTE), call.caller))

    async def note_list(self, call: Call, task: str | None) -> Answer:
        items = self._items.of_task(await self._rights.synced_to_read(call.caller, task)).values()
        return Answer(self._views.notes([item for item in items if item.type == NOTE], call.caller))

    async def note_delete(self, call: Call, name: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        return await self._delete(call, self._items.find(task, name, NOTE))

    async def board_show(self, call: Call, task: str | None) -> Answer:
        task = await self._rights.synced_to_read(call.caller, task)
        return Answer(self._views.board(call.caller, task))

    async def board_group(self, call: Call, name: str, member: list[str], task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        members = [await self._board.find(call.caller, task, each) for each in member]
        with self._transaction():
            group = self._items.add(call.caller, task, GROUP, name.removeprefix("#"))
            for node in members:
                self._layout.place(call.caller, task, node.id, **_moved_into(call.caller, node, group))
        return await self._remote.spread(self._views.node(group))

    async def board_place(
        self,
        call: Call,
        name: str,
        at: str | None,
        size: str | None,
        group: str | None,
        no_group: bool,
        task: str | None,
    ) -> Answer:
        if (group and no_group) or not (at or size or group or no_group):
            raise LongwireError("usage", "Give --at X,Y, --size W,H, or one of --group and --no-group.")
        changes = (_corner(at) if at else {}) | (_size(size) if size else {})
        task = await self._rights.synced_to_write(call.caller, task)
        node = await self._board.find(call.caller, task, name)
        if group or no_group:
            home = self._items.find(task, group, GROUP) if group else None
            changes = _moved_into(call.caller, node, home) | changes
        self._place(call.caller, node, changes, self._items.all())
        return await self._remote.spread(self._views.node(node))

    async def board_arrange(self, call: Call, put: list[str], task: str | None) -> Answer:
        if not put:
            raise LongwireError("usage", "Give --put NAME=X,Y for each thing that is to move.")
        corners = {name: _corner(at) for name, _, at in (each.rpartition("=") for each in put)}
        task = await self._rights.synced_to_write(call.caller, task)
        items = {item.id: item for item in self._items.of_task(task).values()}
        nodes = [items.get(name) or await self._board.find(call.caller, task, name) for name in corners]
        with self._transaction():
            for node, corner in zip(nodes, corners.values(), strict=True):
                self._place(call.caller, node, corner, items)
        return await self._remote.spread(self._views.board(call.caller, task))

    async def board_connect(
        self, call: Call, source: str, target: str, remove: bool, task: str | None
    ) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        ends = _directed(
            await self._board.find(call.caller, task, source),
            await self._board.find(call.caller, task, target),
        )
        if not remove:
            self._connect(call.caller, task, *ends)
        elif line := self._layout.line(ends[0].id, ends[1].id):
            self._rights.check_may_delete(call.caller, line.by.id, "that line")
            self._layout.erase(call.caller, line)
        else:
            raise LongwireError(
                "unknown_item",
                f"No line goes from {source[:40]} to {target[:40]}. See `longwire board show`.",
            )
        return await self._remote.spread(self._views.line(*ends) | {"removed": remove})

    async def board_rename(self, call: Call, name: str, new_name: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        item = self._items.find(task, name)
        _check_may_handle(call.caller, item, "rename a device")
        return await self._remote.spread(self._views.node(self._items.rename(call.caller, item, new_name)))

    async def board_delete(self, call: Call, name: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        return await self._delete(call, self._items.find(task, name))

    async def _delete(self, call: Call, item: BoardItem) -> Answer:
        if item.type == DEVICE:
            raise LongwireError("usage", f"{item.name} is a device. Use `longwire device remove`.")
        self._rights.check_may_delete(call.caller, item.creator.id, item.name)
        shown = self._views.node(item)
        self._items.delete(call.caller, item)
        return await self._remote.spread(shown | {"deleted": True})

    def _connect(self, editor: Party, task: str, source: Node, target: Node) -> None:
        if source.id == target.id:
            raise LongwireError("usage", "A line needs two different ends. Name another.")
        _check_may_handle(editor, source, "draw a line to a device")
        # A line that exists may be from a host whose lines don't hold where its target is. So draw it again.
        line = self._layout.line(source.id, target.id)
        if editor.is_person or line not in self._layout.lines_that_hold_here():
            self._layout.draw(editor, task, source.id, target.id, drives=type_of(source) == DEVICE)

    def _place(self, editor: Party, node: Node, changes: Json, items: Container[str]) -> None:
        """A place that counts from the corner of a group that has gone is forgotten."""
        placement = self._layout.placement(node.id)
        if placement and placement.group and placement.group not in items:
            changes = _moved_into(editor, node, None) | changes
        self._layout.place(editor, node.task, node.id, **changes)


def _text(call: Call) -> str:
    return _plain(check_body(call.body).decode()) if call.body else ""


def _plain(text: str) -> str:
    """A base and a text are both cleaned, or their lines would differ where the editor changed nothing."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")


def _directed(source: Node, target: Node) -> tuple[Node, Node]:
    """A device is always a line's source, so that there is only one line to remove."""
    return (target, source) if type_of(target) == DEVICE else (source, target)


def _moved_into(editor: Party, node: Node, group: BoardItem | None) -> Json:
    if group and type_of(node) == GROUP:
        raise LongwireError("usage", f"A group can't be inside another. Leave {name_of(node)} out.")
    if group:
        _check_may_handle(editor, node, "put a device in a group")
    return {"group": group.id if group else None, "x": None, "y": None}


def _check_may_handle(editor: Party, node: Node, deed: str) -> None:
    """Only a person handles a device, since a line to one lets an agent act and not only read."""
    if type_of(node) == DEVICE and not editor.is_person:
        raise only_a_person(deed)


def _corner(text: str) -> Json:
    x, y = convert(_pair(text, "place"), tuple[Coordinate, Coordinate], "The place")
    return {"x": x, "y": y}


def _size(text: str) -> Json:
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
