"""Registering and driving devices. Whether a caller may drive one is decided on the device's host."""

from io import BytesIO
from typing import Any

import msgspec

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import Card
from host_agent.base.channel import Json
from host_agent.features.devices.media import MediaFolder
from host_agent.features.devices.records import Result, Use
from host_agent.features.devices.shelf import Shelf
from host_agent.features.notes.board import Board
from host_agent.features.notes.records import DEVICE, Item
from host_agent.features.notes.views import BoardViews
from host_agent.link.account import HERE, Account
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import send_file
from host_agent.operations.remote import Remote
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError, not_allowed

_SUMMARY = 160


class DeviceOperations:
    def __init__(
        self,
        shelf: Shelf,
        media: MediaFolder,
        board: Board,
        views: BoardViews,
        remote: Remote,
        reach: Reach,
        account: Account,
    ) -> None:
        self._shelf = shelf
        self._media = media
        self._board = board
        self._views = views
        self._remote = remote
        self._reach = reach
        self._account = account

    async def device_add(
        self, call: Call, name: str, host: str | None, task: str | None, command: list[str]
    ) -> Answer:
        if not command:
            raise LongwireError("usage", "Give the command of the device's MCP server after --.")
        task = await self._board.rights.synced_to_write(call.caller, task)
        if host and call.caller.host == HERE and (where := self._account.find(host)) != HERE:
            if not self._reach.lets(where, "control"):
                raise not_allowed(
                    f"This host's `hosts` setting takes nothing onto the board from {host}, so it could "
                    "never see that device. Give that host `control` first."
                )
            args = {"name": name, "task": task, "command": command}
            return await self._remote.run(call, where, "device_add", args)
        item = self._shelf.add(call.caller, task, name, command)
        return await self._remote.spread(
            self._view(item), hint=f"`longwire board connect {name} AGENT` lets an agent drive it."
        )

    async def device_list(self, call: Call, task: str | None) -> Answer:
        task = await self._board.rights.synced_to_read(call.caller, task)
        items = self._board.items.of_task(task).values()
        return Answer([self._view(item) for item in items if item.type == DEVICE])

    async def device_remove(self, call: Call, name: str, task: str | None) -> Answer:
        item = await self._find(call, task, name)
        host = self._shelf.host_of(item)
        if host and not self._reach.is_let(host, "control"):
            name = self._account.name_of(host)
            raise not_allowed(f"{name} doesn't let this host control it. Remove {item.name} there.")
        shown = self._view(item)
        self._board.items.delete(call.caller, item)
        return await self._remote.spread(shown | {"deleted": True})

    async def device_tools(
        self, call: Call, name: str, tool: str | None, timeout: float, task: str | None
    ) -> Answer:
        item = await self._find(call, task, name)
        tools = (await self._use(call.caller, item, Use(item.id, timeout))).tools
        if tool is None:
            brief = [{"name": each.name, "text": each.description[:_SUMMARY]} for each in tools]
            return Answer(brief, hint="Name a tool to see its arguments.")
        for each in tools:
            if each.name == tool:
                return Answer([{"name": tool, "text": each.description, "input_schema": each.input_schema}])
        raise LongwireError(
            "unknown_item", f"{item.name} has no tool {tool[:40]!r}. See `longwire device tools {item.name}`."
        )

    async def device_call(
        self, call: Call, name: str, tool: str, arguments: str | None, timeout: float, task: str | None
    ) -> Answer:
        item = await self._find(call, task, name)
        result = await self._use(call.caller, item, Use(item.id, timeout, tool, _arguments(arguments)))
        files = self._media.save(result.media)
        return Answer(
            {"is_error": result.is_error, "text": result.text, "files": files}, int(result.is_error)
        )

    async def use_device(self, call: Call, data: object) -> Answer:
        await self._remote.sync()  # a line may just have been drawn, or taken away
        result = await self._shelf.use(call.caller, convert(data, Use, "The call"))
        await send_file(call, BytesIO(encode(result)))
        return Answer({})

    async def _use(self, caller: Party, item: Item, use: Use) -> Result:
        host = self._shelf.host_of(item)
        if host is None:
            raise LongwireError("unknown_host", f"No host of this account has {item.name} now. Remove it.")
        if host == HERE:
            return await self._shelf.use(caller, use)
        await self._remote.invoke(caller, host, "use_device", use, download=(answer := BytesIO()))
        try:
            return msgspec.json.decode(answer.getbuffer(), type=Result)
        except msgspec.DecodeError:
            raise LongwireError("device_failed", "That host's answer can't be read. Upgrade both.") from None

    async def _find(self, call: Call, task: str | None, name: str) -> Item:
        return self._board.items.find(
            await self._board.rights.synced_to_write(call.caller, task), name, DEVICE
        )

    def _view(self, item: Item) -> Json:
        host, drivers = self._shelf.host_of(item), self._shelf.drivers(item.id)
        cards = [node for id, node in self._board.nodes().items() if id in drivers and isinstance(node, Card)]
        return self._views.node(item) | {
            "host": None if host is None else self._account.name_of(host),
            "agents": [self._views.party(card) for card in cards],
        }


def _arguments(text: str | None) -> dict[str, Any]:
    if len(data := (text or "{}").encode()) > limits.MAX_DEVICE_ARGUMENTS:
        raise LongwireError("too_large", "A call's arguments have at most 1 MiB. Split the call.")
    try:
        return decode(data, dict[str, Any])
    except Malformed as error:
        raise LongwireError("usage", f"The arguments are not a JSON object: {error}. Correct them.") from None
