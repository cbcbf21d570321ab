"""What passes between a caller, the daemon and a device's bridge."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from shared.names import Id


class DeviceRequest(Struct, frozen=True):
    device: Id
    timeout: Annotated[float, Meta(ge=0)]
    tool: str | None = None  # None lists the tools
    arguments: dict[str, Any] = {}


class DeviceTool(Struct, frozen=True):
    name: str
    description: str
    input_schema: dict[str, Any]


class Media(Struct, frozen=True):
    type: str
    data: bytes


class DeviceReply(Struct, frozen=True, omit_defaults=True):
    tools: list[DeviceTool] = []
    text: str = ""
    media: list[Media] = []
    is_error: bool = False  # the tool answered, and said that it failed
    failure: str | None = None  # why there was no answer
    has_ended: bool = False  # the server has exited, or must be restarted
