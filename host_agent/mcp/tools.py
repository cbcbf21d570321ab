"""The tools and their schemas, made from the features' declarations."""

from host_agent.base.arg import (
    BODY,
    COMMAND,
    COUNT,
    DURATION,
    ENCLOSURES,
    FLAG,
    REST,
    SWITCH,
    TEXT,
    TEXTS,
    Arg,
)
from host_agent.base.channel import Json
from host_agent.base.spec import Declaration
from host_agent.features import catalog

_LIST = {"type": "array", "items": {"type": "string"}}
_SCHEMAS: dict[str, Json] = {
    TEXT: {"type": "string"},
    BODY: {"type": "string"},
    FLAG: {"type": "boolean"},
    SWITCH: {"type": "boolean"},
    COUNT: {"type": "integer"},
    DURATION: {"type": "number"},
    TEXTS: _LIST,
    REST: _LIST,
    ENCLOSURES: _LIST,
}


def offered() -> dict[str, Declaration]:
    return {each.name: each for each in catalog.declarations() if each.is_tool}


def input_schema(tool: Declaration) -> Json:
    args = parameters(tool)
    schema = {"type": "object", "properties": {name: _schema(arg) for name, arg in args.items()}}
    required = [name for name, arg in args.items() if arg.required]
    return schema | {"required": required} if required else schema


def parameters(tool: Declaration) -> dict[str, Arg]:
    args = [arg for arg in tool.args if arg.label is not None and arg.only_in != COMMAND]
    return {arg.name: arg for arg in args}


def _schema(arg: Arg) -> Json:
    description = arg.help
    if arg.type == DURATION:
        description += " (seconds" + (f"; default {arg.default})" if arg.default else ")")
    elif arg.type == ENCLOSURES:
        # Not paths: sending is pre-approved, and this server is outside its agent's sandbox.
        description = "names from artifact_publish"
    elif arg.type == TEXTS and "=" in (arg.label or ""):
        description += f", as {(arg.label or '').split()[-1]}"
    extras = {"description": description, "enum": list(arg.choices)}
    return _SCHEMAS[arg.type] | {key: value for key, value in extras.items() if value}
