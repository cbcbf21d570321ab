"""`longwire demo`."""

import sys

from host_agent.cli import output
from host_agent.cli.parsing import Invocation
from host_agent.demo.stage import stage
from host_agent.demo.story import Story


def run_demo(invocation: Invocation) -> int:
    say = output.aside if invocation.as_json else _say
    with stage() as world:
        outcome = Story(world, say).tell()
    say("\nEverything has been stopped and removed. To try it with a real agent: longwire run claude")
    if invocation.as_json:
        output.as_json(outcome)
    return 0


def _say(text: str) -> None:
    output.result(text)
    sys.stdout.flush()
