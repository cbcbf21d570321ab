"""Every command: those of the features, and those that start a door."""

from __future__ import annotations

from host_agent.base.spec import PLUMBING, Declaration, declared_in
from host_agent.features import catalog

_DOORS = {"cli": "Setup", "mcp": "Setup", "demo": "Demo"}  # each has a commands.py too; with its heading


def find_command(word: str, next_word: str) -> Declaration | None:
    """The command that begins with these words. It loads declarations only until it has found that."""
    for feature in catalog.search_order(word):
        if found := _among(catalog.declared_by(feature), word, next_word):
            return found
    return _among([each for door in _DOORS for each in _declared_by_door(door)], word, next_word)


def command_groups() -> dict[str, list[Declaration]]:
    """The commands that help shows, by heading."""
    groups: dict[str, list[Declaration]] = {}
    for headings, load in ((catalog.FEATURES, catalog.declared_by), (_DOORS, _declared_by_door)):
        for folder, heading in headings.items():
            shown = [each for each in load(folder) if each.is_command and each.does != PLUMBING]
            groups.setdefault(heading, []).extend(shown)
    return groups


def commands() -> dict[str, Declaration]:
    return {each.name: each for group in command_groups().values() for each in group}


def families() -> set[str]:
    """The first words of the commands that have two."""
    return {name.partition("_")[0] for name in commands() if "_" in name}


def _among(declarations: list[Declaration], word: str, next_word: str) -> Declaration | None:
    names = (word, f"{word}_{next_word}")
    return next(
        (each for each in declarations if each.is_command and (each.name in names or each.alias == word)),
        None,
    )


def _declared_by_door(door: str) -> list[Declaration]:
    return declared_in(__import__(f"host_agent.{door}.commands", fromlist=["*"]))
