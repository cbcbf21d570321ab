"""The `longwire` command. Agents run it all the time, so it loads only what one command needs."""

import os
import sys

from host_agent.cli import output
from host_agent.cli.frequent import FREQUENT
from host_agent.cli.parsing import USAGE, parse, split_command
from shared.errors import LongwireError

_ALIASES = {"prompt": "send"}


def main(argv: list[str]) -> int:
    flags = argv[: argv.index("--")] if "--" in argv else argv
    as_json = "--json" in flags
    try:
        try:
            status = _run(argv, wants_json_help=as_json and ("--help" in flags or "-h" in flags))
        except LongwireError as error:
            output.failure(error, as_json)
            status = USAGE if error.code == "usage" else 1
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _run(argv: list[str], *, wants_json_help: bool) -> int:
    name, rest = split_command(argv)
    name = _ALIASES.get(name, name)
    if not (command := FREQUENT.get(name)):
        from host_agent.cli.commands import COMMANDS, FAMILIES

        if name in FAMILIES:
            verb, rest = split_command(rest)
            name = f"{name}_{verb}"
        if not (command := COMMANDS.get(name)):
            return _help(name, rest)
    if wants_json_help:
        return _help("help", [name, "--json"])
    operation, module = command
    invocation, runner = parse(operation, rest), f"run_{name}"
    # `importlib` would cost a millisecond.
    return int(getattr(__import__(f"host_agent.cli.{module}", fromlist=[runner]), runner)(invocation))


def _help(word: str, rest: list[str]) -> int:
    from host_agent.cli.help import instead_of

    return instead_of(word, rest)
