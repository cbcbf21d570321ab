"""The tools, made from the table of operations."""

from host_agent.base import spec
from host_agent.base.channel import Json
from host_agent.base.spec import Arg, Operation
from host_agent.features.catalog import OPERATIONS

OFFSET = Arg("offset", "", "with body: start at this character", spec.COUNT)
SESSIONS_SEND = Operation(
    "sessions_send",
    "Send an agent a message and wait for its reply. To tell your person something, use notify.",
    Arg("sessionKey", "", "agent:<name>:main", required=True),
    Arg("message", "", required=True),
    Arg("timeoutSeconds", "", "0 sends without asking for a reply", spec.DURATION, default=30),
    does=spec.MESSAGING,
)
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


def offered() -> dict[str, Operation]:
    for_agents = {
        name: operation
        for name, operation in OPERATIONS.items()
        if operation.who in (spec.ANYONE, spec.AGENT) and operation.does != spec.PLUMBING
    }
    return for_agents | {SESSIONS_SEND.name: SESSIONS_SEND}


def input_schema(tool: Operation) -> Json:
    args = parameters(tool)
    schema = {"type": "object", "properties": {name: _schema(arg) for name, arg in args.items()}}
    required = [name for name, arg in args.items() if arg.required]
    return schema | {"required": required} if required else schema


def parameters(tool: Operation) -> dict[str, Arg]:
    args = [arg for arg in tool.args if arg.label is not None and arg.type in _SCHEMAS]
    return {arg.name: arg for arg in ([*args, OFFSET] if tool.name == "message" else args)}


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
