"""The public surface, read from the code. Each function gives some of its headings."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr, suppress
from inspect import signature
from typing import get_args
from unittest.mock import MagicMock, patch

import msgspec
from aiohttp import web
from msgspec import inspect
from prometheus_client.metrics import MetricWrapperBase

from generators import commands, sources
from generators.outputs import outputs
from generators.promises import BASES, OPTIONAL, OUTPUTS, RECORD, Names, Surface
from generators.shapes import Array, Constant, Named, Scalar, Shape, Table
from host_agent.base import settings
from host_agent.cli import main as host_main
from host_agent.features.jobs.batch import JobRequest
from host_agent.features.jobs.states import JobStatus
from host_agent.features.office.server import OfficeServer
from host_agent.features.setup.results import EventType
from host_agent.kind_support import kind
from host_agent.kinds import catalog
from host_agent.mcp import tools as mcp_tools
from host_agent.operations import call
from relay import metrics as relay_metrics
from relay.routes import Routes
from shared import status
from shared.errors import LongwireError

_TYPES = {
    inspect.AnyType: "any",
    inspect.BoolType: "boolean",
    inspect.FloatType: "number",
    inspect.IntType: "integer",
    inspect.StrType: "string",
    inspect.StructType: "table",
}


def command_lines() -> Surface:
    surface: Surface = {}
    host = [*(command for group in commands.of_host().values() for command in group), *commands.unlisted()]
    for program, every in (("longwire", host), ("longwire-relay", commands.of_relay())):
        own = {f"command {command.name}": dict(_arguments(command)) for command in every}
        common = set.intersection(*({*names} for names in own.values())) & {"--json", "--as"}
        for names in own.values():
            surface[f"command {program} *"] = {name: names.pop(name) for name in common}
        surface |= own
    return surface


def printed() -> Surface:
    """A constant counts as its type, since a program must accept new values."""
    given, shapes = outputs()

    def words(shape: Shape) -> Iterator[str]:
        for option in shapes.options(shape):
            match option:
                case Scalar(word) | Named(word):
                    yield word
                case Constant(value):
                    yield {str: "string", bool: "boolean", int: "number"}[type(value)]
                case Array(item):
                    yield from (f"array of {word}" for word in words(item))
                case Table(value):
                    yield from (f"table of {word}" for word in words(value))

    surface = {OUTPUTS: {source: set(words(shape)) for source, shape in given.items()}}
    for name, record in shapes.records.items():
        fields = {each.name: {*words(each.shape), *[OPTIONAL] * each.is_optional} for each in record.fields}
        surface[RECORD + name] = fields | ({BASES: set(record.bases)} if record.bases else {})
    return surface


def tools() -> Surface:
    surface: Surface = {}
    for name, tool in mcp_tools.offered().items():
        schema = mcp_tools.input_schema(tool)
        surface[f"tool {name}"] = {
            key: _accepted(each["type"], each.get("enum"), key in schema.get("required", ()))
            for key, each in schema["properties"].items()
        }
    return surface


def tables() -> Surface:
    """config.toml, a kind in it, and a line of `delegate --batch`."""
    surface: Surface = {}
    for name, struct in (("config", settings.Settings), ("kind", kind.Kind), ("batch", JobRequest)):
        for table, field in fields_of(name, inspect.type_info(struct)):
            words = type_words(field.type) | (set() if field.required else {OPTIONAL})
            surface.setdefault(f"table {table}", {})[field.encode_name] = words
    del surface["table kind"]["name"]  # it comes from the table's header
    for key, value, word in (("like", "generic", "string"), ("extra_rules", [], "array of table")):
        with suppress(LongwireError):
            catalog.load_kinds({"probe": {key: value}})
            surface["table kind"][key] = {word, OPTIONAL}
    return surface


def errors() -> Surface:
    codes = {code: {f"exit {exit_status(code)}"} for code in sources.error_codes()}
    waits = {
        name.lower(): {f"exit {getattr(call, name)}"}
        for name in ("STILL_WAITING", "NOT_DELIVERED", "UNCONFIRMED")
    }
    return {"error codes": codes, "endings of a wait": waits}


def variables() -> Surface:
    return {"environment variables": _names([*sources.variables(), *commands.relay_variables()])}


def values() -> Surface:
    enums: dict[str, Iterable[str]] = {
        "an agent's status": status.AgentStatus,
        "a job's status": set(JobStatus) - {JobStatus.STARTING, JobStatus.ABANDONED},  # those are never shown
        "a message's kind": status.MessageKind,
        "a message's reason": status.Reason,
        "a message's status": status.Status,
    }
    return {f"values of {name}": _names(map(str, enum)) for name, enum in enums.items()} | {
        "values of an agent's kind": _names(catalog.load_kinds({})),
        "values of an event's type": _names(get_args(EventType)),
    }


def routes() -> Surface:
    return {"routes of the relay": _routes_of(Routes), "routes of the office": _routes_of(OfficeServer)}


def metrics() -> Surface:
    return {
        "metrics": {
            name: {type, *(f"by {label}" for label in labels)} for name, type, labels, _ in every_metric()
        }
    }


PARTS = (command_lines, printed, tools, tables, errors, variables, values, routes, metrics)


def whole() -> Surface:
    return {heading: names for part in PARTS for heading, names in part().items()}


def every_metric() -> Iterator[tuple[str, str, Sequence[str], str]]:
    """Its name, type, labels and help."""
    for metric in vars(relay_metrics).values():
        if isinstance(metric, MetricWrapperBase):
            (about,) = metric.describe()
            suffix = "_total" if about.type == "counter" else ""
            yield about.name + suffix, about.type, metric._labelnames, about.documentation


def exit_status(code: str) -> int:
    with patch.object(host_main, "_run", side_effect=LongwireError(code, "")), redirect_stderr(io.StringIO()):
        return host_main.main([])


def fields_of(table: str, struct: inspect.Type) -> Iterator[tuple[str, inspect.Field]]:
    """Each field with the name of its table, and then those of the tables within it."""
    for field in struct.fields if isinstance(struct, inspect.StructType) else ():
        yield table, field
        if inner := _table_in(field.type):
            yield from fields_of(f"{table}.{field.encode_name}", inner)


def default_of(field: inspect.Field) -> object:
    value = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    return None if value is msgspec.NODEFAULT else msgspec.to_builtins(value)


def type_words(type: inspect.Type) -> set[str]:
    match type:
        case inspect.UnionType():
            return {word for each in type.types if each != inspect.NoneType() for word in type_words(each)}
        case inspect.LiteralType():
            return set(map(json.dumps, type.values))
        case inspect.CollectionType():
            return {f"array of {word}" for word in type_words(type.item_type)}
        case inspect.DictType():
            return {f"table of {word}" for word in type_words(type.value_type)}
    return {_TYPES[type.__class__]}


def _table_in(type: inspect.Type) -> inspect.StructType | None:
    inner = getattr(type, "types", None) or [getattr(type, "item_type", getattr(type, "value_type", type))]
    return next((each for each in inner if isinstance(each, inspect.StructType)), None)


def _arguments(command: commands.Command) -> Iterator[tuple[str, set[str]]]:
    positionals = [argument for argument in command.arguments if not argument.names]
    for argument in command.arguments:
        for name in argument.names or [f"{positionals.index(argument) + 1} {argument.value}"]:
            yield name, _accepted(argument.type, argument.choices, argument.required)


def _accepted(type: str, choices: Sequence[str], is_required: bool) -> set[str]:
    return set(map(json.dumps, choices) if choices else [type]) | (set() if is_required else {OPTIONAL})


def _routes_of(server: type) -> Names:
    with patch.object(web.Application, "add_routes") as add_routes:
        server(*(MagicMock() for _ in signature(server).parameters))
    return _names(
        f"{route.method} {route.path}" for each in add_routes.call_args_list for route in each.args[0]
    )


def _names(names: Iterable[str]) -> Names:
    return {name: set() for name in names}
