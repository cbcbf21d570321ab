"""What a fuzz target is, and the mutation that knows about JSON and TOML."""

import importlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shared.errors import LongwireError

_MODULES = ("frames", "signed", "histories", "words")
_TARGETS = {}

_SCALAR = re.compile(rb'"(?:[^"\\]|\\.)*"|-?\d[\d.]*|true|false|null')
_INNERMOST = re.compile(rb"\[[^][{}]*\]|\{[^][{}]*\}")
_AWKWARD = [
    *b'null true 0 -1 1.5 1e999 NaN 9007199254740993 18446744073709551616 [] {} [null] [[]] {"":0}'.split(),
    *rb'"" "." "*" "/" "\u0000" "\ud83d" "\udc00x" "\n" "\u001b[201~" "0001-01-01T00:00:00"'.split(),
    b'"\xff"',
    b"9" * 400,
    b"9" * 5000,
    b'"%s"' % (b"x" * 300),
    b"[" * 1200 + b"]" * 1200,
]


@dataclass
class Target:
    check: Callable[[bytes], None]  # raises if the product mishandles these bytes
    seeds: Callable[[], list[bytes]]
    longest: int


def target(seeds, name=None, longest=8192):
    def register(check):
        _TARGETS[name or check.__name__] = Target(check, cache(seeds), longest)
        return check

    return register


def targets() -> dict[str, Target]:
    for module in _MODULES:
        importlib.import_module(f"tests.fuzz.{module}")
    return _TARGETS


def swap_value(data, chance):
    """Coverage can't guide a fuzzer through a decoder written in C, so this keeps the syntax valid."""
    if not (values := [*_SCALAR.finditer(data), *_INNERMOST.finditer(data)]):
        return data + chance.choice(_AWKWARD)
    old = chance.choice(values)
    new = chance.choice(_AWKWARD) if chance.random() < 0.7 else chance.choice(values)[0]
    return data[: old.start()] + new + data[old.end() :]


def refused(error: LongwireError, *codes):
    """A refusal has a documented code, and a message that can be sent and printed."""
    assert error.code in codes, error.code
    assert error.message.encode()


def as_argument(data):
    """As Python decodes a command line."""
    return data.decode(errors="surrogateescape")


def scratch() -> Path:
    return Path(_scratch().name)


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="longwire-fuzz-")
