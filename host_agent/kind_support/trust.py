"""Whether a person has told an agent to trust a folder, which lets the folder's own settings run programs."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_agent.kind_support.kind import Kind
from shared.errors import LongwireError


def project_folders(cwd: str, is_repository: Callable[[Path], bool]) -> list[Path]:
    """The folders from the working one up to the top of its repository, which each kind finds in its way."""
    folder = Path(os.path.realpath(cwd))
    upward = [folder, *folder.parents]
    top = next((n for n, each in enumerate(upward) if is_repository(each)), 0)
    return upward[: top + 1]


def repository_of(worktree: Path) -> Path | None:
    with suppress(OSError, ValueError):
        named = (worktree / ".git").read_text().removeprefix("gitdir:").strip()
        if (own := Path(os.path.realpath(worktree / named))).match(".git/worktrees/*"):
            return own.parents[2]
    return None


def trust_folders(cwd: str, is_repository: Callable[[Path], bool]) -> Iterator[Path]:
    """The folders whose trust counts for this one, nearest first. A worktree has its repository's."""
    yield from (folders := project_folders(cwd, is_repository))
    if repository := repository_of(folders[-1]):
        yield repository


def project_field(projects: Any, folder: Path, name: str) -> object:
    with suppress(LookupError, TypeError):
        return projects[str(folder)][name]
    return None


def refuse_untrusted(kind: Kind, settings: list[Path]) -> None:
    """A chat adapter trusts any folder unasked, and would run the hooks and servers in its `settings`."""
    if settings:
        raise LongwireError(
            "not_allowed",
            f"{kind.program} has not been told to trust this folder, and as a chat agent it would obey "
            f"{settings[0]} unasked. Trust it once with `longwire run {kind.name}` there, or use "
            "--interface terminal.",
        )
