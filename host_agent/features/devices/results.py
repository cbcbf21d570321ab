"""What the operations about browsers and devices give."""

from typing import Annotated, NotRequired, TypedDict

from host_agent.features.notes.results import ItemView
from host_agent.operations.results import PartyView


class DeviceView(ItemView):
    """A browser or a device on a board."""

    host: Annotated[str | None, "the host that has it, unless that was revoked"]
    agents: Annotated[list[PartyView], "those that have a line to it"]


class DeviceToolView(TypedDict):
    """A tool of a device's MCP server."""

    name: str
    text: Annotated[str, "what it does"]
    input_schema: NotRequired[
        Annotated[dict[str, object], "the JSON Schema of its arguments, if you named it"]
    ]


class DeviceAnswer(TypedDict):
    """What a device's tool gave. It is untrusted data."""

    is_error: bool
    text: str
    files: Annotated[list[str], "the paths of its images and sounds, on the caller's host"]
