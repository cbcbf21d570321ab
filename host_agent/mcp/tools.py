"""The tools, made from the table of operations."""

from host_agent.base import arg as spec
from host_agent.base.arg import Arg
from host_agent.base.channel import Json
from host_agent.base.spec import MESSAGING, Declaration, Operation
from host_agent.features.catalog import operations


class SessionsSend(Operation[object], name="sessions_send", does=MESSAGING):
    """Send an agent a message and wait for its reply. To tell your person something, use notify."""

    sessionKey: str = spec.text("", "agent:<name>:main")
    message: str = spec.text("")
    timeoutSeconds: float = spec.duration("", "0 sends without asking for a reply", default=30)


SESSIONS_SEND = SessionsSend.declaration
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


def offered() -> dict[str, Declaration]:
    for_agents = {name: each for name, each in operations().items() if each.is_tool}
    return for_agents | {SESSIONS_SEND.name: SESSIONS_SEND}


def input_schema(tool: Declaration) -> Json:
    args = parameters(tool)
    schema = {"type": "object", "properties": {name: _schema(arg) for name, arg in args.items()}}
    required = [name for name, arg in args.items() if arg.required]
    return schema | {"required": required} if required else schema


def parameters(tool: Declaration) -> dict[str, Arg]:
    args = [arg for arg in tool.args if arg.label is not None and arg.only_in != spec.COMMAND]
    return {arg.name: arg for arg in args}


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
