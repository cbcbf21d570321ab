"""Binding an operation to its handler, so that mypy checks the handler's arguments and result."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from host_agent.agents.card import Card
from host_agent.base.spec import Declaration
from host_agent.operations.call import Answer, Call

A = TypeVar("A")
R = TypeVar("R")
A_co = TypeVar("A_co", covariant=True)
R_contra = TypeVar("R_contra", contravariant=True)

# Gives the answer from what this host has of another's agent, or None if it has nothing.
FromCopy = Callable[[A, Card], Answer[R] | None]


class Declared(Protocol[A_co, R_contra]):
    """The class of an operation whose instances are `A_co`, and whose result may be an `R_contra`."""

    declaration: Declaration

    def answered_with(self, result: R_contra, /) -> A_co: ...


class Binding(Struct, frozen=True):
    declaration: Declaration
    handler: Callable[..., Awaitable[Answer[Any]]]
    takes_card: bool = False
    of_other_user: FromCopy[Any, Any] | None = None
    if_unreachable: FromCopy[Any, Any] | None = None


def handle(operation: Declared[A, R], handler: Callable[[Call, A], Awaitable[Answer[R]]]) -> Binding:
    return Binding(operation.declaration, handler)


def handle_at_target(
    operation: Declared[A, R],
    handler: Callable[[Call, A, Card], Awaitable[Answer[R]]],
    *,
    of_other_user: FromCopy[A, R] | None = None,
    if_unreachable: FromCopy[A, R] | None = None,
) -> Binding:
    """`handler` runs on the target's host, and is given its card once the caller may act on it.

    The other two answer on the caller's host: for an agent of another account, and when its host is away.
    """
    return Binding(operation.declaration, handler, True, of_other_user, if_unreachable)
