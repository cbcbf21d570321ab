"""What is shown in place of a command: where things stand, help, the version, or the nearest command."""

from host_agent.base import spec
from host_agent.base.spelling import nearest
from host_agent.base.versions import VERSION
from host_agent.cli.commands import COMMANDS, FAMILIES, LOCAL_GROUPS
from host_agent.cli.welcome import welcome
from host_agent.cli_support import output
from host_agent.cli_support.columns import hang
from host_agent.cli_support.parsing import parse
from host_agent.cli_support.usage import example_of
from host_agent.features.catalog import GROUPS
from shared.errors import LongwireError

_ABOUT = "Longwire lets coding agents work together across your machines."
_MORE = "A command's --help has its flags and an example. With --json it prints one JSON value."
_HELP = ("help", "-h", "--help")
_GROUPS = {
    group: (*GROUPS.get(group, ()), *LOCAL_GROUPS.get(group, ())) for group in {**GROUPS, **LOCAL_GROUPS}
}


def instead_of(word: str, rest: list[str]) -> int:
    as_json = "--json" in rest
    family, _, verb = word.partition("_")
    if word == "":
        welcome(as_json)
    elif word in ("--version", "version"):
        output.as_json({"version": VERSION}) if as_json else output.result(VERSION)
    elif word in _HELP:
        _help("_".join(each for each in rest if not each.startswith("-")), as_json)
    elif family in FAMILIES and verb in _HELP:
        _help(family, as_json)
    elif family in FAMILIES:
        verbs = ", ".join(name.partition("_")[2] for name in COMMANDS if name.startswith(f"{family}_"))
        raise LongwireError("usage", f"`longwire {family}` goes on with one of: {verbs}.")
    else:
        raise _unknown(word)
    return 0


def _help(topic: str, as_json: bool) -> None:
    """About one command, a family of them, or with no `topic`, all."""
    if topic in COMMANDS:
        operation = COMMANDS[topic][0]
        output.as_json(_describe(operation)) if as_json else parse(operation, ["--help"])
        return
    if topic and topic not in FAMILIES:
        raise _unknown(topic)
    prefix = f"{topic}_" if topic else ""
    groups = {
        group: chosen
        for group, operations in _GROUPS.items()
        if (chosen := [each for each in operations if each.name.startswith(prefix)])
    }
    if as_json:
        found = [_describe(each) | {"group": group} for group in groups for each in groups[group]]
        output.as_json({"commands": found})
    else:
        output.result(_overview(groups))


def _overview(groups: dict[str, list[spec.Operation]]) -> str:
    room = output.terminal_width()
    lines = [hang("", _ABOUT, room), "", "usage: longwire COMMAND …"]
    for group, operations in groups.items():
        lines += ["", group, *(hang(f"  {each.command:16} ", each.summary, room) for each in operations)]
    return "\n".join([*lines, "", hang("", _MORE, room)])


def _describe(operation: spec.Operation) -> dict[str, object]:
    fields = ("label", "help", "type", "required", "default", "choices")
    return {
        "name": operation.command,
        "summary": operation.summary,
        "arguments": [{name: getattr(arg, name) for name in fields} for arg in operation.args if arg.label],
        "example": example_of(operation),
    }


def _unknown(word: str) -> LongwireError:
    near = nearest(word, COMMANDS)
    hint = (
        f"Did you mean `longwire {near[0].replace('_', ' ')}`?" if near else "`longwire --help` lists them."
    )
    return LongwireError("usage", f"There is no command {word[:40]!r}. {hint}")
