"""`longwire demo --office`: a team on three hosts, for the office to show."""

import itertools
from collections.abc import Callable

from host_agent.demo.terminal import command_for
from host_agent.demo.world import DemoWorld

_HOSTS = ("laptop", "build", "gpu")
_CAST = (
    ("build", "reviewer", "main", "Review whatever the others send you."),
    ("laptop", "writer", "main", "Keep the docs in step with the new parser."),
    ("laptop", "lead", "main", "Ship version 2.0 of the parser. Split the work as you see fit."),
    ("gpu", "trainer", "main", "Find a learning rate for the error-recovery model."),
    ("build", "release", "main", "Tag a release candidate."),
    ("laptop", "designer", "website", "Refresh the landing page."),
    ("laptop", "spike", "main", "Try a parser generator."),
)
_ONLINE, _OFFLINE = 60, 15  # seconds


def stage_team(world: DemoWorld, say: Callable[[str], None]) -> None:
    say("Starting a relay and three hosts, in a temporary folder.")
    world.serve()
    for host in _HOSTS:
        token = world.first_token() if host == _HOSTS[0] else world.ask(_HOSTS[0], "invite")["token"]
        world.ask(host, "enroll", token, "--name", host, "--yes")
    say("Starting scripted agents. They run real commands, and no model.")
    for host, name, task, brief in _CAST:
        flags = ("--kind", "generic", "--task", task, "--prompt", brief)
        world.ask(host, "start", name, *flags, "--", *command_for("actor", name))
    world.ask("laptop", "wait", "spike", "--until", "blocked")
    world.ask("laptop", "send", "spike", "Is the prototype worth keeping?")
    world.ask("laptop", "archive", "spike")


def run_team(world: DemoWorld) -> None:
    """Runs until Ctrl+C. One host comes and goes, so that a message has to wait at its door."""
    for number in itertools.count(1):
        world.pause(_ONLINE)
        world.longwire("gpu", "down")
        world.longwire("laptop", "send", "trainer", f"Send me a progress report ({number}).")
        world.pause(_OFFLINE)
        world.longwire("gpu", "up")
