"""What is shown in place of a command: help, the version, or the nearest command's name."""

import difflib
from importlib.metadata import version

from host_agent.base.operations import GROUPS
from host_agent.cli import output
from host_agent.cli.commands import COMMANDS, FAMILIES, LOCAL_GROUPS
from host_agent.cli.parsing import parse
from shared.errors import LongwireError


def instead_of(word: str, rest: list[str]) -> int:
    as_json = "--json" in rest
    if word == "help" and rest and rest[0] in COMMANDS:
        parse(COMMANDS[rest[0]][0], ["--help"])
    if word in ("--version", "version"):
        output.as_json({"version": version("longwire")}) if as_json else output.result(version("longwire"))
    elif word in ("", "help", "-h", "--help"):
        output.as_json({"commands": list(COMMANDS)}) if as_json else output.result(_overview())
    elif word.partition("_")[0] in FAMILIES:
        _family(*word.split("_", 1))
    else:
        near = difflib.get_close_matches(word, COMMANDS, 1)
        hint = (
            f"Did you mean `longwire {near[0].replace('_', ' ')}`?"
            if near
            else "`longwire --help` lists them."
        )
        raise LongwireError("usage", f"There is no command {word[:40]!r}. {hint}")
    return 0


def _family(family: str, verb: str) -> None:
    members = [operation for operation, _ in COMMANDS.values() if operation.name.startswith(f"{family}_")]
    if verb not in ("-h", "--help"):
        verbs = ", ".join(operation.name.partition("_")[2] for operation in members)
        raise LongwireError("usage", f"`longwire {family}` goes on with one of: {verbs}.")
    output.result("\n".join(f"longwire {operation.command:16} {operation.summary}" for operation in members))


def _overview() -> str:
    lines = [
        "Longwire lets coding agents work together across your machines.",
        "",
        "usage: longwire COMMAND …",
    ]
    for group in {**GROUPS, **LOCAL_GROUPS}:
        operations = (*GROUPS.get(group, ()), *LOCAL_GROUPS.get(group, ()))
        lines += ["", group, *(f"  {operation.command:16} {operation.summary}" for operation in operations)]
    return "\n".join([*lines, "", "Every command takes --help, and --json to print one JSON value."])
