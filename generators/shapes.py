"""The JSON that a Python type stands for, in the few forms that the generators write."""

import ast
import enum
import inspect
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import msgspec

from shared.names import IsTime

_SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", None: "null"}


class Scalar(msgspec.Struct, frozen=True):
    word: str  # string, time, number, boolean, null or any


class Constant(msgspec.Struct, frozen=True):
    value: str | int | bool


class Array(msgspec.Struct, frozen=True):
    item: "Shape"
    places: tuple["Shape", ...] = ()  # of a tuple, whose length is fixed


class Table(msgspec.Struct, frozen=True):
    """An object whose keys are data."""

    value: "Shape"


class Either(msgspec.Struct, frozen=True):
    options: tuple["Shape", ...]


class Named(msgspec.Struct, frozen=True):
    name: str


Shape = Scalar | Constant | Array | Table | Either | Named


class Field(msgspec.Struct, frozen=True):
    name: str
    shape: Shape
    is_optional: bool
    meaning: str


class Record(msgspec.Struct, frozen=True):
    doc: str
    bases: list[str]
    fields: list[Field]  # beyond those of its bases


class Shapes:
    """Collects the records and named unions that the types given to `of` refer to."""

    def __init__(self, modules: Sequence[ModuleType]) -> None:
        """A union or a tuple that one of `modules` has given a name goes by that."""
        self.records: dict[str, Record] = {}
        self.aliases: dict[str, Shape] = {}
        self._classes: dict[str, object] = {}
        self._alias_names = {
            value: name
            for module in modules
            for name, value in vars(module).items()
            if (_is_union(value) or get_origin(value) is tuple) and not name.startswith("_")
        }

    def of(self, annotation: Any) -> Shape:
        if name := self._alias_names.get(annotation):
            if self._is_new(name, annotation):
                self.aliases[name] = self._unnamed(annotation)
            return Named(name)
        if not isinstance(annotation, type) or not _is_named(annotation):
            return self._unnamed(annotation)
        if self._is_new(name := annotation.__name__, annotation):
            if issubclass(annotation, enum.Enum):
                self.aliases[name] = Either(tuple(Constant(each.value) for each in annotation))
            else:
                self.records[name] = self._record(annotation)
        return Named(name)

    def add_all(self, module: ModuleType) -> None:
        for name, value in vars(module).items():
            is_own = isinstance(value, type) and _is_named(value) and value.__module__ == module.__name__
            if not name.startswith("_") and (is_own or _is_union(value)):
                self.of(value)

    def options(self, shape: Shape) -> list[Shape]:
        """What it may be, with named unions spelt out."""
        if isinstance(shape, Named) and shape.name in self.aliases:
            return self.options(self.aliases[shape.name])
        if isinstance(shape, Either):
            return [each for option in shape.options for each in self.options(option)]
        return [shape]

    def _is_new(self, name: str, annotation: object) -> bool:
        is_new = name not in self._classes
        if self._classes.setdefault(name, annotation) != annotation:
            raise TypeError(f"Both {annotation} and {self._classes[name]} are called {name}. Rename one.")
        return is_new

    def _unnamed(self, annotation: Any) -> Shape:
        origin, args = get_origin(annotation), get_args(annotation)
        if origin is Annotated and IsTime in args:
            return Scalar("time")
        if origin in (Annotated, NotRequired, Required):
            return self.of(args[0])
        if origin is Literal:
            return Either(tuple(Constant(getattr(value, "value", value)) for value in args))
        if origin in (Union, UnionType):
            return Either(tuple(map(self.of, args)))
        if origin in (list, Sequence, tuple):
            items = tuple(self.of(each) for each in args if each is not ...)
            is_fixed = origin is tuple and ... not in args
            return Array(Either(tuple(dict.fromkeys(items))), items if is_fixed else ())
        if origin in (dict, Mapping):
            return Table(self.of(args[1]))
        if annotation in (Any, object):
            return Scalar("any")
        if annotation not in _SCALARS:
            raise TypeError(f"{annotation} has no form in JSON.")
        return Scalar(_SCALARS[annotation])

    def _record(self, cls: type) -> Record:
        hints = get_type_hints(cls, include_extras=True)
        bases = _public_bases(cls)
        inherited = {pair for base in bases for pair in get_type_hints(base, include_extras=True).items()}
        own = {name: hint for name, hint in hints.items() if (name, hint) not in inherited}
        doc = " ".join((vars(cls).get("__doc__") or "").split())
        for base in bases:
            self.of(base)
        fields = self._struct_fields(cls, own) if issubclass(cls, msgspec.Struct) else self._fields(cls, own)
        return Record(doc, [base.__name__ for base in bases], fields)

    def _fields(self, cls: Any, hints: dict[str, Any]) -> list[Field]:
        return [
            Field(
                name,
                self.of(hint),
                name in cls.__optional_keys__ or get_origin(hint) is NotRequired,
                _meaning(hint),
            )
            for name, hint in hints.items()
        ]

    def _struct_fields(self, cls: type[msgspec.Struct], hints: dict[str, Any]) -> list[Field]:
        config = cls.__struct_config__
        tag = (
            [Field(config.tag_field, Constant(config.tag), False, "")]
            if config.tag_field and config.tag
            else []
        )
        return tag + [
            Field(each.encode_name, self.of(hint), config.omit_defaults and not each.required, _meaning(hint))
            for each in msgspec.structs.fields(cls)
            if (hint := hints.get(each.name))
        ]


def _is_union(value: object) -> bool:
    return get_origin(value) in (Union, UnionType, Literal)


def _is_named(cls: type) -> bool:
    return is_typeddict(cls) or issubclass(cls, msgspec.Struct | enum.Enum)


def _meaning(hint: Any) -> str:
    if get_origin(hint) in (NotRequired, Required):
        return _meaning(get_args(hint)[0])
    texts = [each for each in getattr(hint, "__metadata__", ()) if isinstance(each, str)]
    return texts[-1] if texts else ""


def _public_bases(cls: type) -> list[type]:
    """Read from the source, since a `TypedDict` forgets its bases before Python 3.12."""
    if not is_typeddict(cls):
        return []
    module = sys.modules[cls.__module__]
    statements = [
        each for each in ast.parse(inspect.getsource(module)).body if isinstance(each, ast.ClassDef)
    ]
    names = [ast.unparse(base) for each in statements if each.name == cls.__name__ for base in each.bases]
    bases = [eval(name, vars(module)) for name in names if not name.startswith("_")]
    return [base for base in bases if is_typeddict(base)]
