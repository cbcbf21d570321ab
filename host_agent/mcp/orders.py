"""From a call of a tool to the request that it stands for."""

import re

from msgspec import Struct

from host_agent.base import arg as spec
from host_agent.base.arg import Arg
from host_agent.base.channel import Json
from host_agent.base.spec import Declaration
from host_agent.base.spelling import nearest
from host_agent.features.messages.commands import SendMessage
from host_agent.mcp.tools import SESSIONS_SEND, offered, parameters
from shared.durations import parse_duration
from shared.errors import LongwireError

_SESSION_KEY = re.compile(r"agent:[^:\s]+:main")


class Order(Struct, frozen=True):
    operation: Declaration
    args: Json
    body: bytes = b""
    offset: int = 0
    attach: list[str] | None = None


def order_for(name: str, arguments: Json) -> Order:
    """The daemon checks the arguments too. Here are only those that it never sees in this form."""
    tools = offered()
    if name not in tools:
        near = nearest(name, tools)
        raise _usage(f"There is no tool {name[:40]!r}. Try `{near[0] if near else 'list'}`.")
    tool, known = tools[name], parameters(tools[name])
    if unknown := [key for key in arguments if key not in known]:
        raise _usage(f"`{name}` has no argument {unknown[0][:40]!r}. It takes {', '.join(known) or 'none'}.")
    args: Json = {key: _value(arg, arguments.get(key)) for key, arg in known.items()}
    if tool is SESSIONS_SEND:
        return _sessions_send(args["sessionKey"], args["message"], args["timeoutSeconds"])
    bodies = [args.pop(key) for key, arg in known.items() if arg.type == spec.BODY]
    offset = next((args.pop(key) for key, arg in known.items() if arg.only_in == spec.TOOL), None)
    attach = next((args.pop(key) for key, arg in known.items() if arg.type == spec.ENCLOSURES), None)
    return Order(tool, args, _encode(bodies[0] or "") if bodies else b"", offset or 0, attach)


def _sessions_send(key: str, message: str, timeout: float) -> Order:
    if not _SESSION_KEY.fullmatch(key):
        raise _usage(
            f"{key[:60]!r} is not a whole session key. Write agent:<name>:main; `list` has the names."
        )
    args = {"target": key, "ask": timeout > 0, "wait": timeout > 0, "timeout": timeout}
    return Order(SendMessage.declaration, args, _encode(message))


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
