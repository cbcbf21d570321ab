"""The `longwire` command. Agents run it all the time, so it loads only what one command needs."""

import os
import sys

from host_agent.cli.frequent import FREQUENT
from host_agent.cli_support import output
from host_agent.cli_support.parsing import USAGE, parse, split_command
from shared.errors import LongwireError, ReportedError

_ALIASES = {"prompt": "send"}
_READER_GONE = 141  # as after SIGPIPE


def main(argv: list[str]) -> int:
    flags = argv[: argv.index("--")] if "--" in argv else argv
    as_json = "--json" in flags
    _fill_closed_streams()
    try:
        try:
            return _run(argv, wants_json_help=as_json and ("--help" in flags or "-h" in flags))
        except ReportedError as error:
            output.failure(error, as_json)
            return USAGE if error.code == "usage" else 1
        finally:
            sys.stdout.flush()
    except OSError as error:
        return _refused(error, as_json)


def _fill_closed_streams() -> None:
    """Or a socket would take the number of one. Writing a result still fails, so it doesn't count as read."""
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def _refused(error: OSError, as_json: bool) -> int:
    """Most often it is the output that failed: its reader has gone, or its disk is full."""
    try:
        sys.stdout.flush()
    except OSError:  # Python flushes again as it exits, and would complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        as_json = False
    if isinstance(error, BrokenPipeError):
        return _READER_GONE
    message = f"The system refused: {error}. Check what took effect before you try again."
    try:
        output.failure(LongwireError("system_error", message), as_json)
        sys.stdout.flush()
    except OSError:
        pass
    return 1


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
    return int(getattr(__import__(f"host_agent.{module}", fromlist=[runner]), runner)(invocation))


def _help(word: str, rest: list[str]) -> int:
    from host_agent.cli.help import instead_of

    return instead_of(word, rest)
