"""The `longwire` command. Agents run it all the time, so it loads only what one command needs."""

import os
import sys
from importlib import import_module

from host_agent.base.operations import ALIASES
from host_agent.cli import output
from host_agent.cli.commands import COMMANDS
from host_agent.cli.parsing import USAGE, parse, split_command
from shared.errors import LongwireError


def main(argv: list[str]) -> int:
    as_json = "--json" in (argv[: argv.index("--")] if "--" in argv else argv)
    try:
        try:
            status = _run(argv)
        except LongwireError as error:
            output.failure(error, as_json)
            status = USAGE if error.code == "usage" else 1
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _run(argv: list[str]) -> int:
    name, rest = split_command(argv)
    name = ALIASES.get(name, name)
    if name not in COMMANDS:
        return int(import_module("host_agent.cli.help").instead_of(name, rest))
    operation, module = COMMANDS[name]
    invocation = parse(operation, rest)
    return int(getattr(import_module(f"host_agent.cli.{module}"), f"run_{name}")(invocation))
