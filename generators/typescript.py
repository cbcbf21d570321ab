"""The page's types: the operations that it may call, and the frames that the office's server sends."""

import json
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from generators.shapes import Array, Constant, Either, Field, Named, Record, Scalar, Shape, Shapes, Table
from host_agent.base.spec import Declaration
from host_agent.features import catalog
from host_agent.features.office import frames
from host_agent.features.office.permitted import PERMITTED
from host_agent.operations import results
from host_agent.operations.declared_types import argument_type, result_type
from shared import limits

_LIMITS = ("MAX_ARTIFACT", "MAX_ARTIFACT_SHOWN", "MAX_ATTACHMENTS")  # which the page checks for itself
_SCALARS = {"time": "string", "any": "unknown"}


def source() -> str:
    shapes = Shapes(
        [results, *_existing([f"host_agent.features.{each}.results" for each in catalog.FEATURES]), frames]
    )
    operations = [line for each in PERMITTED.values() for line in _operation(each.declaration, shapes)]
    shapes.add_all(frames)
    blocks = [
        "\n".join(f"export const {name} = {getattr(limits, name)};" for name in _LIMITS),
        *(f"export type {name} = {_type(shape)};" for name, shape in sorted(shapes.aliases.items())),
        *("\n".join(_interface(name, record)) for name, record in sorted(shapes.records.items())),
        "\n".join(["export interface Operations {", *operations, "}"]),
    ]
    return "\n\n".join(blocks)


def _existing(names: list[str]) -> list[ModuleType]:
    return [import_module(name) for name in names if find_spec(name)]


def _operation(operation: Declaration, shapes: Shapes) -> Iterator[str]:
    args = [
        Field(
            each.name,
            Either(tuple(map(Constant, each.choices)))
            if each.choices
            else shapes.of(argument_type(operation, each.name)),
            not each.required,
            "",
        )
        for each in operation.args
        if each.is_sent
    ]
    listed = f"{{ {'; '.join(map(_member, args))} }}" if args else "Record<string, never>"
    yield f"  {operation.name}: {{"
    yield f"    args: {listed};"
    yield f"    result: {_type(shapes.of(result_type(operation)))};"
    yield "  };"


def _interface(name: str, record: Record) -> Iterator[str]:
    if record.doc:
        yield _comment(record.doc)
    yield f"export interface {name}{' extends ' * bool(record.bases)}{', '.join(record.bases)} {{"
    for field in record.fields:
        if field.meaning:
            yield f"  {_comment(field.meaning)}"
        yield f"  {_member(field)};"
    yield "}"


def _member(field: Field) -> str:
    return f"{field.name}{'?' * field.is_optional}: {_type(field.shape)}"


def _comment(text: str) -> str:
    return f"/** {text.replace('*/', '* /')} */"


def _type(shape: Shape) -> str:
    match shape:
        case Scalar(word):
            return _SCALARS.get(word, word)
        case Constant(value):
            return json.dumps(value)
        case Array(_, places) if places:
            return f"[{', '.join(map(_type, places))}]"
        case Array(item):
            return f"({inner})[]" if " | " in (inner := _type(item)) else f"{inner}[]"
        case Table(value):
            return f"Record<string, {_type(value)}>"
        case Either(options):
            return " | ".join(dict.fromkeys(map(_type, options)))
        case Named(name):
            return name
