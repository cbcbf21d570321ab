"""The tools, made from the table of operations, and the request that a call of one stands for."""

import re

from msgspec import Struct

from host_agent.base import spec
from host_agent.base.channel import Json
from host_agent.base.operations import OPERATIONS
from host_agent.base.spec import Arg, Operation
from host_agent.base.spelling import nearest
from shared.durations import parse_duration
from shared.errors import LongwireError

_OFFSET = Arg("offset", "", "with body: start at this character", spec.COUNT)
_SESSIONS_SEND = Operation(
    "sessions_send",
    "Send an agent a message and wait for its reply. To tell your person something, use notify.",
    Arg("sessionKey", "", "agent:<name>:main", required=True),
    Arg("message", "", required=True),
    Arg("timeoutSeconds", "", "0 sends without asking for a reply", spec.DURATION, default=30),
    does=spec.MESSAGING,
)
_SESSION_KEY = re.compile(r"agent:[^:\s]+:main")
_LIST = {"type": "array", "items": {"type": "string"}}
_SCHEMAS: dict[str, Json] = {
    spec.TEXT: {"type": "string"},
    spec.BODY: {"type": "string"},
    spec.FLAG: {"type": "boolean"},
    spec.SWITCH: {"type": "boolean"},
    spec.COUNT: {"type": "integer"},
    spec.DURATION: {"type": "number"},
    spec.TEXTS: _LIST,
    spec.REST: _LIST,
    spec.ENCLOSURES: _LIST,
}


class Order(Struct, frozen=True):
    operation: Operation
    args: Json
    body: bytes = b""
    offset: int = 0
    attach: list[str] | None = None


def offered() -> dict[str, Operation]:
    for_agents = {
        name: operation
        for name, operation in OPERATIONS.items()
        if operation.who in (spec.ANYONE, spec.AGENT) and operation.does != spec.PLUMBING
    }
    return for_agents | {_SESSIONS_SEND.name: _SESSIONS_SEND}


def input_schema(tool: Operation) -> Json:
    args = _parameters(tool)
    schema = {"type": "object", "properties": {name: _schema(arg) for name, arg in args.items()}}
    required = [name for name, arg in args.items() if arg.required]
    return schema | {"required": required} if required else schema


def order_for(name: str, arguments: Json) -> Order:
    """The daemon checks the arguments too. Here are only those that it never sees in this form."""
    tools = offered()
    if name not in tools:
        near = nearest(name, tools)
        raise _usage(f"There is no tool {name[:40]!r}. Try `{near[0] if near else 'list'}`.")
    tool, known = tools[name], _parameters(tools[name])
    if unknown := [key for key in arguments if key not in known]:
        raise _usage(f"`{name}` has no argument {unknown[0][:40]!r}. It takes {', '.join(known) or 'none'}.")
    args: Json = {key: _value(arg, arguments.get(key)) for key, arg in known.items()}
    if tool is _SESSIONS_SEND:
        return _sessions_send(args["sessionKey"], args["message"], args["timeoutSeconds"])
    bodies = [args.pop(key) for key, arg in known.items() if arg.type == spec.BODY]
    offset = args.pop(_OFFSET.name) if _OFFSET in known.values() else None
    attach = next((args.pop(key) for key, arg in known.items() if arg.type == spec.ENCLOSURES), None)
    return Order(tool, args, _encode(bodies[0] or "") if bodies else b"", offset or 0, attach)


def _sessions_send(key: str, message: str, timeout: float) -> Order:
    if not _SESSION_KEY.fullmatch(key):
        raise _usage(
            f"{key[:60]!r} is not a whole session key. Write agent:<name>:main; `list` has the names."
        )
    args = {"target": key, "ask": timeout > 0, "wait": timeout > 0, "timeout": timeout}
    return Order(OPERATIONS["send"], args, _encode(message))


def _parameters(tool: Operation) -> dict[str, Arg]:
    args = [arg for arg in tool.args if arg.label is not None and arg.type in _SCHEMAS]
    return {arg.name: arg for arg in ([*args, _OFFSET] if tool.name == "message" else args)}


def _schema(arg: Arg) -> Json:
    description = arg.help
    if arg.type == spec.DURATION:
        description += " (seconds" + (f"; default {arg.default})" if arg.default else ")")
    elif arg.type == spec.ENCLOSURES:
        # Not paths: sending is pre-approved, and this server is outside its agent's sandbox.
        description = "names from artifact_publish"
    elif arg.type == spec.TEXTS and "=" in (arg.label or ""):
        description += f", as {(arg.label or '').split()[-1]}"
    extras = {"description": description, "enum": list(arg.choices)}
    return _SCHEMAS[arg.type] | {key: value for key, value in extras.items() if value}


def _value(arg: Arg, value: object) -> object:
    if value is None:
        if arg.required:
            raise _usage(f"`{arg.name}` is missing. Add it and call again.")
        return arg.default
    if arg.type == spec.DURATION:
        if isinstance(value, str):
            return parse_duration(value)
        if not isinstance(value, int | float) or isinstance(value, bool) or not 0 <= value < 2**31:
            raise _usage(f"`{arg.name}` must be a number of seconds, 0 or more.")
    elif arg.type == spec.COUNT and not (type(value) is int and 0 <= value < 2**31):
        raise _usage(f"`{arg.name}` must be a whole number, 0 or more.")
    elif arg.type in (spec.TEXT, spec.BODY) and not isinstance(value, str):
        raise _usage(f"`{arg.name}` must be a string. Put it in quotes.")
    return value


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _usage(message: str) -> LongwireError:
    return LongwireError("usage", message)
