"""Whether a person has told an agent to trust a folder, which lets the folder's own settings run programs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_agent.kinds.history import gemini_home, home_of
from host_agent.kinds.wiring.common import settings_in


def project_folders(cwd: str) -> list[Path]:
    """From the working folder up to the top of its repository."""
    folder = Path(os.path.realpath(cwd))
    upward = [folder, *folder.parents]
    top = next((n for n, each in enumerate(upward) if os.path.exists(each / ".git")), 0)
    return upward[: top + 1]


def repository_of(worktree: Path) -> Path | None:
    with suppress(OSError, ValueError):
        named = (worktree / ".git").read_text().removeprefix("gitdir:").strip()
        if (own := Path(os.path.realpath(worktree / named))).match(".git/worktrees/*"):
            return own.parents[2]
    return None


def claude_trusts(cwd: str, env: Mapping[str, str]) -> bool:
    state = settings_in(Path(cwd, env.get("CLAUDE_CONFIG_DIR") or home_of(env), ".claude.json"))
    folders = [above for each in _standing_for(cwd) for above in (each, *each.parents)]
    return any(_field(state.get("projects"), each, "hasTrustDialogAccepted") for each in folders)


def codex_trusts(cwd: str, projects: object) -> bool:
    levels = (_field(projects, each, "trust_level") for each in _standing_for(cwd))
    return next(filter(None, levels), None) == "trusted"


def gemini_trusts(cwd: str, env: Mapping[str, str]) -> bool:
    if (stated := env.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return stated == "true"
    home = gemini_home(env, cwd)
    match settings_in(home / "settings.json"):
        case {"security": {"folderTrust": {"enabled": False}}}:
            return True
    rules = settings_in(Path(cwd, env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if Path(os.path.realpath(cwd)).is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _standing_for(cwd: str) -> Iterator[Path]:
    """The folders whose trust counts for this one, nearest first. A worktree has its repository's."""
    yield from (folders := project_folders(cwd))
    if repository := repository_of(folders[-1]):
        yield repository


def _field(projects: Any, folder: Path, name: str) -> object:
    with suppress(LookupError, TypeError):
        return projects[str(folder)][name]
    return None
