"""Registering and driving devices. Whether a caller may drive one is decided on the device's host."""

from io import BytesIO
from typing import Any

import msgspec

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.access.task_rights import TaskRights
from host_agent.features.devices.commands import (
    DeviceAdd,
    DeviceCall,
    DeviceList,
    DeviceRemove,
    DeviceTools,
    UseDevice,
)
from host_agent.features.devices.local_devices import LocalDevices
from host_agent.features.devices.media import MediaFolder
from host_agent.features.devices.records import DeviceReply, DeviceRequest
from host_agent.features.devices.results import DeviceAnswer, DeviceToolView, DeviceView
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.records import DEVICE, BoardItem
from host_agent.features.notes.views import BoardViews
from host_agent.link.account import HERE, Account
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import send_file
from host_agent.operations.remote import Remote
from host_agent.operations.results import Nothing
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError, not_allowed

_SUMMARY = 160


class DeviceOperations:
    def __init__(
        self,
        devices: LocalDevices,
        media: MediaFolder,
        items: BoardItems,
        rights: TaskRights,
        views: BoardViews,
        remote: Remote,
        reach: Reach,
        account: Account,
    ) -> None:
        self._devices = devices
        self._media = media
        self._items = items
        self._rights = rights
        self._views = views
        self._remote = remote
        self._reach = reach
        self._account = account

    async def device_add(self, call: Call, args: DeviceAdd) -> Answer[DeviceView]:
        if not args.command:
            raise LongwireError("usage", "Give the command of the device's MCP server after --.")
        task = await self._rights.synced_to_write(call.caller, args.task)
        if args.host and call.caller.host == HERE and (where := self._account.find(args.host)) != HERE:
            if not self._reach.lets(where, "control"):
                raise not_allowed(
                    f"This host's `hosts` setting takes nothing onto the board from {args.host}, so it could "
                    "never see that device. Give that host `control` first."
                )
            return await self._remote.forward(
                call, where, DeviceAdd(name=args.name, task=task, command=args.command)
            )
        item = self._devices.add(call.caller, task, args.name, args.command)
        return await self._remote.spread(
            self._view(item), hint=f"`longwire board connect {args.name} AGENT` lets an agent drive it."
        )

    async def device_list(self, call: Call, args: DeviceList) -> Answer[list[DeviceView]]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        items = self._items.of_task(task).values()
        return Answer([self._view(item) for item in items if item.type == DEVICE])

    async def device_remove(self, call: Call, args: DeviceRemove) -> Answer[DeviceView]:
        item = await self._find(call, args.task, args.name)
        host = self._devices.host_of(item)
        if host and not self._reach.is_let(host, "control"):
            name = self._account.name_of(host)
            raise not_allowed(f"{name} doesn't let this host control it. Remove {item.name} there.")
        shown = self._view(item)
        self._items.delete(call.caller, item)
        shown["deleted"] = True
        return await self._remote.spread(shown)

    async def device_tools(self, call: Call, args: DeviceTools) -> Answer[list[DeviceToolView]]:
        item = await self._find(call, args.task, args.name)
        tools = (await self._use(call.caller, item, DeviceRequest(item.id, args.timeout))).tools
        if args.tool is None:
            brief = [DeviceToolView(name=each.name, text=each.description[:_SUMMARY]) for each in tools]
            return Answer(brief, hint="Name a tool to see its arguments.")
        for each in tools:
            if each.name == args.tool:
                return Answer(
                    [{"name": args.tool, "text": each.description, "input_schema": each.input_schema}]
                )
        raise LongwireError(
            "unknown_item",
            f"{item.name} has no tool {args.tool[:40]!r}. See `longwire device tools {item.name}`.",
        )

    async def device_call(self, call: Call, args: DeviceCall) -> Answer[DeviceAnswer]:
        item = await self._find(call, args.task, args.name)
        result = await self._use(
            call.caller, item, DeviceRequest(item.id, args.timeout, args.tool, _arguments(args.arguments))
        )
        files = self._media.save(result.media)
        return Answer(
            {"is_error": result.is_error, "text": result.text, "files": files}, int(result.is_error)
        )

    async def use_device(self, call: Call, args: UseDevice) -> Answer[Nothing]:
        await self._remote.sync()  # a line may just have been drawn, or taken away
        result = await self._devices.use(call.caller, args.data)
        await send_file(call, BytesIO(encode(result)))
        return Answer({})

    async def _use(self, caller: Party, item: BoardItem, request: DeviceRequest) -> DeviceReply:
        host = self._devices.host_of(item)
        if host is None:
            raise LongwireError("unknown_host", f"No host of this account has {item.name} now. Remove it.")
        if host == HERE:
            return await self._devices.use(caller, request)
        await self._remote.ask(caller, host, UseDevice(data=request), download=(answer := BytesIO()))
        try:
            return msgspec.json.decode(answer.getbuffer(), type=DeviceReply)
        except msgspec.DecodeError:
            raise LongwireError("device_failed", "That host's answer can't be read. Upgrade both.") from None

    async def _find(self, call: Call, task: str | None, name: str) -> BoardItem:
        return self._items.find(await self._rights.synced_to_write(call.caller, task), name, DEVICE)

    def _view(self, item: BoardItem) -> DeviceView:
        host, drivers = self._devices.host_of(item), self._devices.drivers(item.id)
        return {
            **self._views.item(item),
            "host": None if host is None else self._account.name_of(host),
            "agents": self._views.parties(drivers),
        }


def _arguments(text: str | None) -> dict[str, Any]:
    if len(data := (text or "{}").encode()) > limits.MAX_DEVICE_ARGUMENTS:
        raise LongwireError("too_large", "A call's arguments have at most 1 MiB. Split the call.")
    try:
        return decode(data, dict[str, Any])
    except Malformed as error:
        raise LongwireError("usage", f"The arguments are not a JSON object: {error}. Correct them.") from None
