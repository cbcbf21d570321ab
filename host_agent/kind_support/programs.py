"""Recognises a program that has a kind in a command line."""

import os
import re
from collections.abc import Iterable, Sequence

from host_agent.kind_support.kind import Kind

# These run the program that their first plain argument names.
_RUNNERS = frozenset(
    {
        "env",
        "exec",
        "nice",
        "nohup",
        "time",
        "node",
        "npx",
        "npm",
        "pnpm",
        "pnpx",
        "yarn",
        "dlx",
        "bun",
        "bunx",
    }
    | {"uv", "uvx", "pipx", "tool", "run"}
)
_FLAGS_WITH_VALUE = ("-u", "-C", "-n", "-p", "--package", "--python", "--from", "--with")


def kind_of_program(argv: Sequence[str], kinds: Iterable[Kind]) -> Kind | None:
    program = _program(argv)
    names = {program, os.path.basename(program)}
    found = (kind for kind in kinds if kind.program and not kind.plain_terminal and names & _names(kind))
    return min(found, key=lambda kind: kind.name not in names, default=None)


def _program(argv: Sequence[str]) -> str:
    words = iter(argv)
    for word in words:
        if word in _FLAGS_WITH_VALUE:
            next(words, None)
        elif not (word.startswith("-") or "=" in word or os.path.basename(word) in _RUNNERS):
            return re.sub(r"(?<=\w)@[^/]*$", "", word)  # a package's version
    return ""


def _names(kind: Kind) -> set[str]:
    """The kind's program, and the package in its install hint. An interpreter belongs to no kind."""
    name = os.path.basename(kind.program)
    package = kind.install_hint.split()[-1:] if " install " in kind.install_hint else []
    return {*package} if kind.arguments.always and name != kind.name else {name, *package}
