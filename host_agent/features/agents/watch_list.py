"""`longwire list --watch`."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing

from host_agent.base.client import Client, NotRunning
from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.cli_support import output
from host_agent.cli_support.parsing import Invocation
from host_agent.features.agents.commands import ListAgents
from host_agent.operations.results import ListedAgent
from shared.errors import LongwireError

_PAUSE = 1.0


def watch(invocation: Invocation[ListAgents], render: Callable[[list[ListedAgent]], str]) -> int:
    """It asks anew each time, so it lives through a restart of the daemon."""
    if invocation.as_json:
        raise LongwireError("usage", "--watch never ends. For a script, use `longwire events --follow`.")
    shown = None
    while True:
        try:
            client = connect(Home()) if shown is None else Client(Home())
            with closing(client):
                # Not through `begin`: news that it drew over would be lost.
                client.begin(invocation.args, join_as=invocation.join_as)
                text = render(client.answer()["result"])
        except NotRunning:
            text = "The daemon is not running. `longwire up` starts it."
        except LongwireError as error:
            if error.code not in ("daemon_gone", "daemon_frozen") or shown is None:
                raise
            text = error.message
        if text != shown:
            sys.stdout.buffer.write(b"\x1b[H\x1b[J" if os.isatty(1) else b"\n" * bool(shown))
            output.result(shown := text)
            sys.stdout.flush()
        time.sleep(_PAUSE)
