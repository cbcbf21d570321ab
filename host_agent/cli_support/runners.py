"""Binding each command to the code that carries it out. A feature's cli.py lists these as `RUNNERS`."""

from __future__ import annotations

from host_agent.cli_support.calling import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from host_agent.base.spec import Declaration, Operation
    from host_agent.cli_support.parsing import Invocation

    A = TypeVar("A", bound=Operation[Any])
    R = TypeVar("R")
    Run = Callable[[Invocation[Any]], int]


def runs(operation: type[A], run: Callable[[Invocation[A]], int]) -> tuple[Declaration, Run]:
    """`run` does all of the command, and gives its exit status."""
    return operation.declaration, run


def shows(operation: type[Operation[R]], render: Callable[[R], str]) -> tuple[Declaration, Run]:
    """The command only asks the daemon, and prints the result as `render` words it."""
    return operation.declaration, lambda invocation: call(invocation, render)


def runner_of(command: Declaration) -> Run:
    runners: dict[Declaration, Run] = dict(__import__(command.cli, fromlist=["*"]).RUNNERS)
    return runners[command]
