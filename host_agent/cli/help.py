"""What is shown in place of a command: where things stand, help, the version, or the nearest command."""

from collections.abc import Callable

from host_agent.base.spec import Declaration
from host_agent.base.spelling import nearest
from host_agent.base.versions import VERSION
from host_agent.cli.results import CommandHelp, CommandList, VersionView
from host_agent.cli.table import command_groups, commands, families, find_command
from host_agent.cli.welcome import welcome
from host_agent.cli_support import output
from host_agent.cli_support.columns import hang
from host_agent.cli_support.parsing import parse, split_command
from host_agent.cli_support.usage import example_of
from shared.errors import LongwireError

_ABOUT = "Longwire lets coding agents work together across your machines."
_FLAGS = "A command's --help has its flags and an example. With --json it prints one JSON value."
_THE_REST = "`longwire help --all` lists every command, with those for {}."
_HELP = ("help", "-h", "--help")


def instead_of(word: str, rest: list[str]) -> int:
    if word == "":
        welcome("--json" in rest)
    elif word in ("--version", "version"):
        output.as_json(VersionView(version=VERSION)) if "--json" in rest else output.result(VERSION)
    elif word in _HELP:
        _help("_".join(each for each in rest if not each.startswith("-")), rest)
    elif (family := word.partition("_")[0]) not in families():
        raise _unknown(word)
    elif split_command(rest)[0] in _HELP:
        _help(family, rest)
    else:
        verbs = ", ".join(name.partition("_")[2] for name in commands() if name.startswith(f"{family}_"))
        raise LongwireError("usage", f"`longwire {family}` goes on with one of: {verbs}.")
    return 0


def _help(topic: str, flags: list[str]) -> None:
    """About one command, a family of them, or with no `topic`, all."""
    as_json = "--json" in flags
    if topic and (command := find_command(topic, "")):
        output.as_json(_describe(command)) if as_json else parse(command, ["--help"])
        return
    if topic and topic not in families():
        raise _unknown(topic)
    prefix = f"{topic}_" if topic else ""
    groups = _chosen(lambda command: command.name.startswith(prefix))
    if as_json:
        found = [_describe(each) | {"group": group} for group in groups for each in groups[group]]
        output.as_json(CommandList(commands=found))
    elif topic or "--all" in flags:
        output.result(_overview(groups, _FLAGS))
    else:
        daily = _chosen(lambda command: command.is_daily)
        rest = _THE_REST.format(", ".join(group.lower() for group in groups if group not in daily))
        output.result(
            _overview({"Every day": [each for group in daily.values() for each in group]}, rest, _FLAGS)
        )


def _chosen(is_wanted: Callable[[Declaration], bool]) -> dict[str, list[Declaration]]:
    groups = {heading: list(filter(is_wanted, group)) for heading, group in command_groups().items()}
    return {heading: group for heading, group in groups.items() if group}


def _overview(groups: dict[str, list[Declaration]], *endings: str) -> str:
    room = output.terminal_width()
    lines = [hang("", _ABOUT, room), "", "usage: longwire COMMAND …"]
    for group, operations in groups.items():
        lines += ["", group, *(hang(f"  {each.command:16} ", each.summary, room) for each in operations)]
    return "\n".join([*lines, "", *(hang("", ending, room) for ending in endings)])


def _describe(command: Declaration) -> CommandHelp:
    return {
        "name": command.command,
        "summary": command.summary,
        "arguments": [
            {
                "label": arg.label,
                "help": arg.help,
                "type": arg.type,
                "required": arg.required,
                "default": arg.default,
                "choices": list(arg.choices),
            }
            for arg in command.args
            if arg.label
        ],
        "example": example_of(command),
    }


def _unknown(word: str) -> LongwireError:
    near = nearest(word, commands())
    hint = (
        f"Did you mean `longwire {near[0].replace('_', ' ')}`?"
        if near
        else "`longwire help --all` lists them."
    )
    return LongwireError("usage", f"There is no command {word[:40]!r}. {hint}")
