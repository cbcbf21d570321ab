"""The operations about routines. Each runs on the host that runs the routine."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import (
    CONTROL,
    MESSAGING,
    PERSON,
    READING,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.routines.results import RoutineView


class RoutinePropose(
    Operation["RoutineView"],
    name="routine_propose",
    does=MESSAGING,
    for_hosts=True,
    needs_context=True,
    example='nightly --cron "0 3 * * *" -- make test',
):
    """Propose a command or a prompt to save or schedule, or replace one. A person must approve it."""

    name: str = arg.text("NAME", "its name")
    prompt: str | None = arg.text("--prompt TEXT", "a prompt, in place of a command", default=None)
    to: str | None = arg.text("--to AGENT", "who gets the prompt; by default you", default=None)
    cron: str | None = arg.text("--cron SCHEDULE", "when, as five cron fields", default=None)
    zone: str | None = arg.text("--zone ZONE", "such as Europe/Oslo; by default this host's", default=None)
    host: str | None = arg.text("--host HOST", "where the command runs", default=None)
    cwd: str | None = arg.text("--cwd DIR", "its working folder", default=None)
    task: str | None = TASK
    command: list[str] = arg.rest("WORDS", "the program and its arguments")


class RoutineList(Operation["list[RoutineView]"], name="routine_list", does=READING):
    """List a Task's routines and their last runs."""

    name: str | None = arg.text("NAME", "only this one", default=None)
    all: bool = arg.flag("--all", "those of every Task")
    task: str | None = TASK


class RoutineApprove(
    Operation["RoutineView"],
    name="routine_approve",
    does=CONTROL,
    who=PERSON,
    for_hosts=True,
    example="nightly",
):
    """Read a routine, and let it run as it is."""

    name: str = arg.text("NAME", "its name")
    digest: str | None = arg.text(
        "--digest DIGEST", "don't ask, if it is still what `routine list NAME` showed", default=None
    )
    task: str | None = TASK


class RoutineDecline(
    Operation["RoutineView"],
    name="routine_decline",
    does=CONTROL,
    who=PERSON,
    for_hosts=True,
    example="nightly",
):
    """Say no to a proposal."""

    name: str = arg.text("NAME", "its name")
    digest: str | None = arg.text(
        "--digest DIGEST", "only if it is still what `routine list NAME` showed", default=None
    )
    task: str | None = TASK


class RoutinePause(
    Operation["RoutineView"],
    name="routine_pause",
    does=CONTROL,
    who=PERSON,
    for_hosts=True,
    example="nightly",
):
    """Take back a routine's approval."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class RoutineRun(
    Operation["RoutineView"], name="routine_run", does=CONTROL, for_hosts=True, example="nightly"
):
    """Run an approved routine now."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class RoutineDelete(
    Operation["RoutineView"], name="routine_delete", does=MESSAGING, for_hosts=True, example="nightly"
):
    """Delete a routine."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK
