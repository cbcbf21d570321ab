"""`longwire office`: printing the link, and opening a browser on it."""

import os
import sys
import webbrowser
from urllib.parse import urlsplit

from host_agent.cli_support.calling import exchange, show
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.office.commands import OpenOffice


def run_office(invocation: Invocation[OpenOffice]) -> int:
    invocation.args.no_open |= not _has_browser()
    answer = exchange(invocation)
    entrance = answer.result.pop("entrance", None)
    if answer.result["url"] and not entrance:
        port = urlsplit(answer.result["url"]).port
        answer.hint = (
            f"From another machine, forward its port first: ssh -L {port}:127.0.0.1:{port} THIS_HOST"
        )
    show(invocation, answer, lambda result: result["url"] or "The office is closed, and its links are void.")
    if entrance:
        _open_browser(entrance)
    return 0


def _open_browser(url: str) -> None:
    """The browser starts detached, so that nothing it prints can end up in this command's output."""
    sys.stdout.flush()
    if os.fork() == 0:
        try:
            os.setsid()
            for stream in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            webbrowser.open(url)
        finally:
            os._exit(0)


def _has_browser() -> bool:
    """Without a screen, Python would start a browser that runs in the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


RUNNERS = (runs(OpenOffice, run_office),)
