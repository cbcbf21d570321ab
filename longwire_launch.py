"""The entry points of both commands.

Our packages have common names, so a user's own `shared` or `relay` on PYTHONPATH would be imported in
their place. This module has a name of its own, and takes those folders off the path first.
"""

import gc
import os
import sys

# These mark a command that may last, and may carry a secret or a person's text.
_PRIVATE_TO_HOST = ("--env", "--prompt", "--wait", "--until", "delegate", "enroll")
_PRIVATE_TO_RELAY = ("--redis",)
_WORD, _HIDDEN = "LONGWIRE_WORD_{}", "[hidden]"


def _isolate() -> None:
    ours = os.path.dirname(os.path.abspath(__file__))
    theirs = {os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", ours).split(os.pathsep)}
    sys.path[:] = [folder for folder in sys.path if folder == ours or (folder and folder not in theirs)]


def _arguments(private: tuple[str, ...]) -> list[str]:
    """Any user can read a command line. One with a `private` word starts again, with its words hidden."""
    words = sys.argv[1:]
    if words[-1:] == [_HIDDEN] and _WORD.format(0) in os.environ:
        words = []
        while (word := os.environ.pop(_WORD.format(len(words)), None)) is not None:
            words.append(word)
    elif any(word.partition("=")[0] in private for word in words):
        env = os.environ | {_WORD.format(number): word for number, word in enumerate(words)}
        command = [*sys.orig_argv[: -len(words)], words[0].partition("=")[0], _HIDDEN]
        try:
            os.execve(sys.executable, command, env)
        except OSError:  # a word is within a few bytes of the system's limit
            return words
    return words


def host() -> None:
    gc.set_threshold(20_000)  # a short command then ends before the first collection
    _isolate()
    try:
        words = _arguments(_PRIVATE_TO_HOST)
        from host_agent.cli.main import main

        status = main(words)
    except KeyboardInterrupt:
        sys.exit(130)
    # Taking the interpreter down is a tenth of a short command, and only these could have left it work.
    if "threading" in sys.modules or "atexit" in sys.modules:
        sys.exit(status)
    os._exit(status)  # `main` has flushed standard output, and every line to standard error is flushed


def relay() -> None:
    _isolate()
    try:
        words = _arguments(_PRIVATE_TO_RELAY)
        from relay.cli import main

        sys.exit(main(words))
    except KeyboardInterrupt:
        sys.exit(130)
