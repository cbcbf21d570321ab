"""Writing the person's own files, and remembering what we did to them."""

import os
import stat
from pathlib import Path
from typing import TypeVar

import msgspec

from host_agent.base.home import Home, write_private

T = TypeVar("T")


def replace_file(path: Path, data: bytes) -> None:
    """In one step, keeping its permissions. A link stays a link: dotfiles are often kept elsewhere."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600
    if real.exists():
        mode = stat.S_IMODE(real.stat().st_mode)
        real.open("ab").close()  # a rename would get round its being read-only
    write_private(str(real), data)
    real.chmod(mode)


def recall(home: Home, name: str, shape: type[T]) -> T:
    """A record that is lost or broken counts as empty. What is ours can be told from the files themselves."""
    try:
        return msgspec.json.decode(Path(home.path(f"{name}.json")).read_bytes(), type=shape)
    except (OSError, ValueError):
        return shape()


def remember(home: Home, name: str, record: object) -> None:
    path = Path(home.path(f"{name}.json"))
    if record:
        home.create()
        write_private(str(path), msgspec.json.encode(record))
    else:
        path.unlink(missing_ok=True)
