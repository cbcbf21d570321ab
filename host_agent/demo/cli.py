"""`longwire demo`."""

import sys
from collections.abc import Callable
from contextlib import suppress

from host_agent.cli_support import output
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.demo.commands import RunDemo
from host_agent.demo.office import run_team, stage_team
from host_agent.demo.story import Story
from host_agent.demo.world import demo_world


def run_demo(invocation: Invocation[RunDemo]) -> int:
    say = output.aside if invocation.as_json else _say
    if invocation.args.office:
        return _show_office(invocation, say)
    with demo_world() as world:
        outcome = Story(world, say).tell()
    say("\nEverything has been stopped and removed. To try it with a real agent: longwire run claude")
    if invocation.as_json:
        output.as_json(outcome)
    return 0


def _show_office(invocation: Invocation[RunDemo], say: Callable[[str], None]) -> int:
    with demo_world() as world:
        stage_team(world, say)
        link = world.ask("laptop", "office", *["--no-open"] * invocation.args.no_open)
        say(f"\n{link['url']}\n\nApprove the release, or review a diff. Ctrl+C ends it all.")
        if invocation.as_json:
            output.as_json(link)
            sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            run_team(world)
    say("\nEverything has been stopped and removed. To see your own agents: longwire office")
    return 0


def _say(text: str) -> None:
    output.result(text)
    sys.stdout.flush()


RUNNERS = (runs(RunDemo, run_demo),)
