"""Installing, refreshing and removing the skill.

A copy ends with a seal, the hash of the text above it. So any version can tell a copy that it may replace
from one that was edited, and from somebody else's skill of the same name.
"""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from host_agent.base.home import Home
from host_agent.base.text import decode_text
from host_agent.features.setup.integrations.files import replace_file
from host_agent.features.setup.integrations.records import recall, remember
from host_agent.features.setup.integrations.skill.places import skill_folders
from host_agent.features.setup.results import SkillCopy, SkillState

log = logging.getLogger(__name__)


_RECORD = "skill"  # the copies that this home's daemon keeps fresh
_SEAL = re.compile(r"^<!-- longwire skill ([0-9a-f]{16}) -->\n?", re.MULTILINE)
_NOTES: dict[SkillState, str] = {
    "outdated": "`longwire skill enable` refreshes it.",
    "edited": "Kept, because it was edited. To have the bundled one, delete it and enable the skill again.",
    "foreign": "Kept, because it is not Longwire's. To have the bundled one, move it and enable the skill.",
}


def bundled() -> str:
    return sealed(Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8"))


def sealed(text: str) -> str:
    return f"{text}<!-- longwire skill {_hash(text)} -->\n"


def status(home: Home, env: Mapping[str, str]) -> list[SkillCopy]:
    return [_visit(path, agents) for path, agents in _places(home, env).items()]


def enable(home: Home, env: Mapping[str, str]) -> list[SkillCopy]:
    places = _places(home, env)
    remember(home, _RECORD, [str(path) for path in places])
    return [_visit(path, agents, _install if agents else _refresh) for path, agents in places.items()]


def disable(home: Home, env: Mapping[str, str]) -> list[SkillCopy]:
    copies = [_visit(path, agents, _remove) for path, agents in _places(home, env).items()]
    remember(home, _RECORD, [copy["path"] for copy in copies if copy["state"] == "failed"])
    return copies


def refresh_skill(home: Home) -> None:
    """Update the copies after an upgrade. A deleted one stays deleted, and a failure is only logged."""
    for path in recall(home, _RECORD, list[str]):
        if (copy := _visit(Path(path), [], _refresh))["state"] == "failed":
            log.warning("the skill at %s was not refreshed: %s", path, copy["note"])


def _places(home: Home, env: Mapping[str, str]) -> dict[Path, list[str]]:
    """The skill folders of the agents found here, and wherever else a copy has been left."""
    places: dict[Path, list[str]] = {Path(path): [] for path in recall(home, _RECORD, list[str])}
    places |= {folder / "longwire/SKILL.md": agents for folder, agents in skill_folders(env).items()}
    return {path: agents for path, agents in sorted(places.items()) if agents or os.path.lexists(path)}


def _visit(path: Path, agents: list[str], change: Callable[[Path], None] | None = None) -> SkillCopy:
    """One folder's fault must not keep the skill from the others."""
    try:
        if change:
            change(path)
        state = _state(path)
    except OSError as error:
        return SkillCopy(
            path=str(path),
            agents=agents,
            state="failed",
            note=f"{error.strerror}. Check that folder, then try again.",
        )
    return SkillCopy(path=str(path), agents=agents, state=state, note=_NOTES.get(state))


def _state(path: Path) -> SkillState:
    try:
        text = decode_text(path.read_bytes()).replace("\r\n", "\n")
    except FileNotFoundError:
        return "foreign" if path.is_symlink() or path.parent.is_symlink() else "not_installed"
    except ValueError:
        return "foreign"
    if not (seal := _SEAL.search(text)):
        return "foreign"
    if seal[1] != _hash(text[: seal.start()]) or text[seal.end() :].strip():
        return "edited"
    return "installed" if text.strip() == bundled().strip() else "outdated"


def _install(path: Path) -> None:
    if _state(path) in ("not_installed", "outdated"):
        replace_file(path, bundled().encode())


def _refresh(path: Path) -> None:
    if _state(path) == "outdated":
        _install(path)


def _remove(path: Path) -> None:
    if _state(path) in ("installed", "outdated"):
        path.unlink()
        with suppress(OSError):  # the person has files of their own there
            path.parent.rmdir()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
