"""Notes, groups, places and lines."""

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.base.channel import Json
from host_agent.base.text import check_body
from host_agent.board.board import Board, Node
from host_agent.board.records import GROUP, NOTE, Coordinate, Item
from host_agent.operations.arguments import convert
from host_agent.operations.board_views import BoardViews, name_of, type_of
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.store.database import Database
from shared.errors import LongwireError, not_allowed

_READABLE = (NOTE, GROUP, "agent", "terminal")  # a line to anything else gives more than something to read


class BoardOperations:
    def __init__(
        self, board: Board, views: BoardViews, targets: Targets, remote: Remote, database: Database
    ) -> None:
        self._board = board
        self._items = board.items
        self._layout = board.layout
        self._rights = board.rights
        self._views = views
        self._targets = targets
        self._remote = remote
        self._transaction = database.transaction

    async def note_add(self, call: Call, name: str, to: list[str], task: str | None) -> Answer:
        text, task = _text(call), await self._to_write(call, task)
        readers = [await self._node(call, task, each) for each in to]
        with self._transaction():
            note = self._items.add(call.caller, task, NOTE, name.removeprefix("#"))
            self._items.write(call.caller, note, text)
            for reader in readers:
                self._connect(call.caller, task, note, reader)
        return await self._changed(self._views.note(note))

    async def note_edit(
        self, call: Call, name: str, append: bool, base: str | None, task: str | None
    ) -> Answer:
        text = _text(call)
        note = self._items.find(await self._to_write(call, task), name, NOTE)
        if append:
            text, base = "\n".join(filter(None, (self._items.text_of(note), text))), None
        self._items.write(call.caller, note, text, base=base)
        return await self._changed(self._views.note(note))

    async def note_show(self, call: Call, name: str, task: str | None) -> Answer:
        return Answer(self._views.note(self._items.find(await self._to_read(call, task), name, NOTE)))

    async def note_list(self, call: Call, task: str | None) -> Answer:
        items = self._items.of_task(await self._to_read(call, task)).values()
        return Answer([self._views.note(item) for item in items if item.type == NOTE])

    async def note_delete(self, call: Call, name: str, task: str | None) -> Answer:
        return await self._delete(call, self._items.find(await self._to_write(call, task), name, NOTE))

    async def board_show(self, call: Call, task: str | None) -> Answer:
        return Answer(self._views.board(call.caller, await self._to_read(call, task)))

    async def board_group(self, call: Call, name: str, member: list[str], task: str | None) -> Answer:
        task = await self._to_write(call, task)
        members = [await self._node(call, task, each) for each in member]
        with self._transaction():
            group = self._items.add(call.caller, task, GROUP, name.removeprefix("#"))
            for node in members:
                self._place(call.caller, node, None, None, group)
        return await self._changed(self._views.node(group))

    async def board_place(
        self, call: Call, name: str, at: str | None, group: str | None, no_group: bool, task: str | None
    ) -> Answer:
        if (group and no_group) or not (at or group or no_group):
            raise LongwireError("usage", "Give --at X,Y, or one of --group and --no-group, or both.")
        x, y = _coordinates(at) if at else (None, None)
        task = await self._to_write(call, task)
        node = await self._node(call, task, name)
        if not (group or no_group) and (spot := self._layout.spots().get(node.id)):
            group = spot.group if spot.group in self._items.all() else None
        self._place(call.caller, node, x, y, self._items.find(task, group, GROUP) if group else None)
        return await self._changed(self._views.node(node))

    async def board_connect(
        self, call: Call, source: str, target: str, remove: bool, task: str | None
    ) -> Answer:
        task = await self._to_write(call, task)
        ends = await self._node(call, task, source), await self._node(call, task, target)
        if not remove:
            self._connect(call.caller, task, *ends)
        elif line := self._layout.line(ends[0].id, ends[1].id):
            self._rights.check_may_delete(call.caller, line.by.id, "that line")
            self._layout.tie(call.caller, task, line.source, line.target, removed=True)
        else:
            raise LongwireError(
                "unknown_item",
                f"No line goes from {source[:40]} to {target[:40]}. See `longwire board show`.",
            )
        return await self._changed(self._views.line(*ends) | {"removed": remove})

    async def board_rename(self, call: Call, name: str, new_name: str, task: str | None) -> Answer:
        item = self._items.find(await self._to_write(call, task), name)
        if item.type not in _READABLE and not call.caller.is_person:
            raise not_allowed(f"Only a person may rename a {item.type}. Ask yours with `longwire notify`.")
        return await self._changed(self._views.node(self._items.rename(call.caller, item, new_name)))

    async def board_delete(self, call: Call, name: str, task: str | None) -> Answer:
        return await self._delete(call, self._items.find(await self._to_write(call, task), name))

    async def _delete(self, call: Call, item: Item) -> Answer:
        self._rights.check_may_delete(call.caller, item.creator.id, item.name)
        shown = self._views.node(item)
        self._items.delete(call.caller, item)
        return await self._changed(shown | {"deleted": True})

    def _connect(self, editor: Party, task: str, source: Node, target: Node) -> None:
        if source.id == target.id:
            raise LongwireError("usage", "A line needs two different ends. Name another.")
        for end in (source, target):
            if type_of(end) not in _READABLE and not editor.is_person:
                raise not_allowed(f"Only a person may draw a line to a {type_of(end)}. Ask yours.")
        # One that is there may be from a host whose lines don't count where its target is.
        line = self._layout.line(source.id, target.id)
        if editor.is_person or line not in self._layout.lines_that_hold_here():
            self._layout.tie(editor, task, source.id, target.id)

    def _place(self, editor: Party, node: Node, x: int | None, y: int | None, group: Item | None) -> None:
        if group and type_of(node) == GROUP:
            raise LongwireError("usage", f"A group can't be inside another. Leave {name_of(node)} out.")
        if group and type_of(node) not in _READABLE and not editor.is_person:
            raise not_allowed(f"Only a person may put a {type_of(node)} in a group. Ask yours.")
        self._layout.place(editor, node.task, node.id, x, y, group.id if group else None)

    async def _node(self, call: Call, task: str, name: str) -> Node:
        """`#name` is an item and `=name` an agent. A bare name is an item if there is one."""
        try:
            return self._items.find(task, name)
        except LongwireError as no_item:
            try:
                card: Card = await self._targets.resolve(name.removeprefix("#"), call.caller)
            except LongwireError as no_agent:
                is_item = no_agent.code == "unknown_agent" and (name[:1] == "#" or "mean" in no_item.message)
                raise (no_item if is_item else no_agent) from None
        if card.task != task:
            raise not_allowed(
                f"{card.label} is in the Task {card.task}, and this board is {task}'s. Give --task."
            )
        return card

    async def _to_read(self, call: Call, task: str | None) -> str:
        await self._remote.sync()
        return self._rights.to_read(call.caller, task)

    async def _to_write(self, call: Call, task: str | None) -> str:
        await self._remote.sync()
        return self._rights.to_write(call.caller, task)

    async def _changed(self, result: Json) -> Answer:
        """So that a message which refers to it finds it on the other host."""
        await self._remote.flush()
        return Answer(result)


def _text(call: Call) -> str:
    return check_body(call.body).decode().replace("\r\n", "\n").removesuffix("\n") if call.body else ""


def _coordinates(at: str) -> tuple[int, int]:
    try:
        x, y = map(int, at.split(","))
    except ValueError:
        raise LongwireError(
            "usage", f"{at[:40]!r} is not a place. Give two whole numbers, as 120,80."
        ) from None
    return convert((x, y), tuple[Coordinate, Coordinate], "The place")
