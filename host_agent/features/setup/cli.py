"""`longwire events`."""

import sys

from host_agent.cli_support import output
from host_agent.cli_support.calling import begin
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.setup.commands import FollowEvents
from shared.errors import LongwireError


def run_events(invocation: Invocation[FollowEvents]) -> int:
    if invocation.as_json:
        raise LongwireError("usage", "--follow prints a line of JSON for each event. Leave out --json.")
    client = begin(invocation)
    while True:
        output.as_json(client.answer(until="event")["event"])
        sys.stdout.flush()


RUNNERS = (runs(FollowEvents, run_events),)
