"""What `longwire skill` and `longwire integration` need to know of a program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from host_agent.kind_support.settings_document import Document, Place

Addition = tuple[Place, str | None, object]  # the arguments of `Document.add`


class SkillPlace(Struct, frozen=True):
    folder: Path  # the one that holds `skills`
    traces: list[Path]  # any of these folders shows that the program has been used here


class Integration(Struct, frozen=True, kw_only=True):
    """Our entries in a program's own settings file, for one that can't be given them as it starts."""

    program: str
    title: str  # its name in a sentence
    path: Callable[[Mapping[str, str]], Path]  # of that file, given the environment
    # These two are given the names of the events to hook.
    containers: Callable[[Sequence[str]], dict[Place, type]]
    missing: Callable[[Document, Sequence[str]], list[Addition]]
    ours: Callable[[Document], Iterator[Place]]
    obstacles: Callable[[Document], Iterator[str]]
