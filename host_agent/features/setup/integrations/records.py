"""Remembering, in the home, what we did to the person's own files."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from host_agent.base.home import Home, write_private

T = TypeVar("T")


class _File(msgspec.Struct):
    version: Literal[1]
    record: object


def recall(home: Home, name: str, shape: type[T]) -> T:
    """A record that is lost or broken counts as empty. What is ours can be told from the files themselves."""
    try:
        return msgspec.convert(msgspec.json.decode(_path(home, name).read_bytes(), type=_File).record, shape)
    except (OSError, ValueError):
        return shape()


def remember(home: Home, name: str, record: object) -> None:
    if record:
        home.create()
        write_private(str(_path(home, name)), msgspec.json.encode(_File(1, record)))
    else:
        _path(home, name).unlink(missing_ok=True)


def _path(home: Home, name: str) -> Path:
    return Path(home.path(f"{name}.json"))
