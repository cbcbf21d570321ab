"""The entry points of both commands.

Our packages have common names, so a user's own `shared` or `relay` on PYTHONPATH would be imported in
their place. This module has a name of its own, and takes those folders off the path first.
"""

import os
import sys


def _isolate() -> None:
    ours = os.path.dirname(os.path.abspath(__file__))
    theirs = {os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", ours).split(os.pathsep)}
    sys.path[:] = [folder for folder in sys.path if folder == ours or (folder and folder not in theirs)]


def host() -> None:
    _isolate()
    try:
        from host_agent.cli.main import main

        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    # Taking the interpreter down is a tenth of a short command, and only these could have left it work.
    if "threading" in sys.modules or "atexit" in sys.modules:
        sys.exit(status)
    os._exit(status)  # `main` has flushed standard output, and every line to standard error is flushed


def relay() -> None:
    _isolate()
    try:
        from relay.cli import main

        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
