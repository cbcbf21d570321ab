"""The operations about browsers and devices."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import CONTROL, HOST, PERSON, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.devices.records import DeviceRequest
    from host_agent.features.devices.results import DeviceAnswer, DeviceToolView, DeviceView
    from host_agent.operations.results import Nothing

_TIMEOUT = arg.duration("--timeout DURATION", "how long to wait", default=120)


class DeviceAdd(
    Operation["DeviceView"],
    name="device_add",
    does=CONTROL,
    who=PERSON,
    for_hosts=True,
    example="browser -- npx @playwright/mcp --isolated",
):
    """Register a browser or a device, as the command of its MCP server."""

    name: str = arg.text("NAME", "the device")
    host: str | None = arg.text("--host HOST", "the host that has it", default=None)
    task: str | None = TASK
    command: list[str] = arg.rest("WORDS", "the server's program and its arguments")


class DeviceList(Operation["list[DeviceView]"], name="device_list", does=READING):
    """List a Task's browsers and devices, and who has a line to each."""

    task: str | None = TASK


class DeviceTools(
    Operation["list[DeviceToolView]"], name="device_tools", does=CONTROL, example="browser browser_click"
):
    """List the tools of a device that you have a line to."""

    name: str = arg.text("NAME", "the device")
    tool: str | None = arg.text("TOOL", "show this one, with its arguments", default=None)
    timeout: float = _TIMEOUT
    task: str | None = TASK


class DeviceCall(
    Operation["DeviceAnswer"],
    name="device_call",
    does=CONTROL,
    example='browser browser_navigate \'{"url": "http://localhost:3000"}\'',
):
    """Call a tool of a device that you have a line to."""

    name: str = arg.text("NAME", "the device")
    tool: str = arg.text("TOOL", "from `device tools`")
    arguments: str | None = arg.text("JSON", "its arguments, as a JSON object", default=None)
    timeout: float = _TIMEOUT
    task: str | None = TASK


class DeviceRemove(
    Operation["DeviceView"], name="device_remove", does=CONTROL, who=PERSON, example="browser"
):
    """End a device's server, and forget it."""

    name: str = arg.text("NAME", "the device")
    task: str | None = TASK


class UseDevice(Operation["Nothing"], name="use_device", does=CONTROL, who=HOST):
    """Ask a device of this host."""

    data: DeviceRequest = arg.record()
