"""From an operation to its handler: check the caller's authority, then run it where it belongs."""

from collections.abc import Iterable
from contextlib import closing
from copy import copy
from typing import TypeVar

from host_agent.access import caller_programs
from host_agent.access.party import Party
from host_agent.access.policy import Policy
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.agents.environment import parse_assignments
from host_agent.base.spec import HOST, AtTarget, Declaration, Operation, as_sent
from host_agent.link.account import HERE
from host_agent.link.foreign import other_user, user_of
from host_agent.operations.arguments import check_arguments, resolve_records
from host_agent.operations.binding import Binding
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import FileChannel
from host_agent.operations.remote import Remote
from shared.errors import LongwireError

R = TypeVar("R")


class Dispatcher:
    def __init__(self, targets: Targets, policy: Policy, remote: Remote) -> None:
        self._bindings: dict[str, Binding] = {}
        self._targets = targets
        self._policy = policy
        self._remote = remote

    def add(self, *bindings: Binding) -> None:
        for binding in bindings:
            name = binding.declaration.name
            if name in self._bindings:
                raise LookupError(f"The operation {name} has two handlers.")
            if binding.takes_card != binding.declaration.at_target:
                raise TypeError(
                    f"{name}: `handle_at_target` is for an `AtTarget`, and `handle` for the rest."
                )
            resolve_records(binding.declaration)
            self._bindings[name] = binding

    def require_handlers(self, declarations: Iterable[Declaration]) -> None:
        if missing := [each.name for each in declarations if each.name not in self._bindings]:
            raise LookupError(f"No wiring has added a handler for: {', '.join(missing)}.")

    def find(self, name: str) -> Declaration | None:
        binding = self._bindings.get(name)
        return binding.declaration if binding else None

    async def perform(self, caller: Party, args: Operation[R]) -> Answer[R]:
        """Run an operation as part of another, with the caller's rights. Any path is the daemon's own."""
        sent, body = as_sent(args)
        args = check_arguments(args.declaration, sent, body)
        with closing(Call(caller, FileChannel(None, None))) as call:
            return await self.run(call, args)

    async def run(self, call: Call, args: Operation[R]) -> Answer[R]:
        declaration, caller = args.declaration, call.caller
        if declaration.who == HOST if caller.host == HERE else not declaration.for_hosts:
            raise LongwireError("not_allowed", f"`{declaration.name}` can't be called this way.")
        self._policy.check_caller(caller, declaration)
        binding = self._bindings[declaration.name]
        if isinstance(args, AtTarget):
            return await self._run_at_target(call, binding, args)
        with caller_programs.on_behalf_of(caller):
            return await binding.handler(call, args)

    async def _run_at_target(self, call: Call, binding: Binding, args: AtTarget[R]) -> Answer[R]:
        card = await self._targets.resolve_any(args.target, call.caller)
        if user_of(card.host):
            if binding.of_other_user and (answer := binding.of_other_user(args, card)):
                return answer
            raise other_user(self._targets.describe(card), card.host)
        if card.host == HERE:
            self._policy.check_target(call.caller, args, card)
            with caller_programs.on_behalf_of(call.caller):
                return await binding.handler(call, args, card)
        try:
            return await self._remote.forward(call, card.host, _for_another_host(args, card, call.env))
        except LongwireError as error:
            if binding.if_unreachable is None or error.code != "host_unreachable":
                raise
            # Its own host can't be asked whether the caller may do this, so this one decides.
            self._policy.check_target(call.caller, args, card)
            if answer := binding.if_unreachable(args, card):
                return answer
            raise


def _for_another_host(args: AtTarget[R], card: Card, env: dict[str, str] | None) -> AtTarget[R]:
    """That host has neither the caller's environment nor its idea of what a name means."""
    args = copy(args)
    args.target = card.id
    for each in args.declared_args:
        if each.from_environment:
            added = parse_assignments(getattr(args, each.name), env)
            setattr(args, each.name, [f"{name}={value}" for name, value in added.items()])
    return args
