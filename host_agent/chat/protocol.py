"""The parts of the Agent Client Protocol that a console reads. Anything else in a message is ignored."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from msgspec import Struct, field

Json = dict[str, Any]
Handler = Callable[[str, Any], Awaitable[Json | None]]  # gives None for a method that it doesn't have

AUTH_REQUIRED = -32000
MALFORMED = (-32600, -32601, -32602, -32700)


class Refusal(Exception):
    """An error that the agent answered with."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Peer(Protocol):
    """Both raise ConnectionError once the agent has gone."""

    async def request(self, method: str, params: Json) -> Json: ...

    async def notify(self, method: str, params: Json) -> None: ...


class Record(Struct, frozen=True, rename="camel"):
    pass


class Capabilities(Record, frozen=True):
    load_session: bool = False
    session_capabilities: Json = {}


class Greeting(Record, frozen=True):
    protocol_version: int
    agent_capabilities: Capabilities = Capabilities()
    meta: Json | None = field(default=None, name="_meta")


class Choice(Record, frozen=True):
    value: str = ""
    options: "list[Choice]" = []  # of a group


class Setting(Record, frozen=True):
    id: str
    category: str | None = None
    current_value: Any = None
    options: list[Choice] = []

    @property
    def values(self) -> list[str]:
        return [choice.value for option in self.options for choice in option.options or [option]]


class Mode(Record, frozen=True):
    id: str


class Modes(Record, frozen=True):
    available_modes: list[Mode] = []


class Session(Record, frozen=True):
    session_id: str | None = None
    modes: Modes | None = None
    config_options: list[Setting] | None = None


class ToolCall(Record, frozen=True):
    """A call, or whichever of its fields have changed."""

    tool_call_id: str
    name: str | None = None
    title: str | None = None
    status: str | None = None
    raw_input: Any = None
    content: list[Json] | None = None


class Option(Record, frozen=True):
    option_id: str
    kind: str
    name: str = ""


class PermissionRequest(Record, frozen=True):
    tool_call: ToolCall
    options: list[Option]


class Constant(Record, frozen=True):
    const: str
    title: str | None = None


class Property(Record, frozen=True):
    type: str = "string"
    title: str | None = None
    description: str | None = None
    enum: list[str] | None = None
    one_of: list[Constant] | None = None
    any_of: list[Constant] | None = None
    items: "Property | None" = None


class Schema(Record, frozen=True):
    properties: dict[str, Property] = {}


class Elicitation(Record, frozen=True):
    message: str
    mode: str = "form"
    requested_schema: Schema = Schema()
    meta: Json | None = field(default=None, name="_meta")
