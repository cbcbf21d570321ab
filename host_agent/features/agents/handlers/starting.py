"""The operations that start an agent, or start one again."""

from typing import Any

from msgspec import Struct

from host_agent.access.admission import Admission
from host_agent.access.party import Party
from host_agent.agents.card import Card, Order
from host_agent.agents.environment import parse_assignments
from host_agent.agents.grants import LaunchOptions
from host_agent.agents.lifecycle import WorkAtRisk
from host_agent.agents.parts import AgentParts
from host_agent.base.text import check_body
from host_agent.kind_support.kind import Mode
from host_agent.link.account import HERE, Account
from host_agent.mail.parts import MailParts
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.launching import Launching
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.names import Id
from shared.status import AgentStatus, MessageKind


class _Launched(Struct, frozen=True):
    id: Id


class StartingOperations:
    def __init__(
        self,
        crew: AgentParts,
        launching: Launching,
        admission: Admission,
        mail: MailParts,
        views: Views,
        remote: Remote,
        account: Account,
    ) -> None:
        self._crew = crew
        self._launching = launching
        self._admission = admission
        self._mailer = mail.mailer
        self._ledger = mail.ledger
        self._views = views
        self._remote = remote
        self._account = account

    async def start(
        self, call: Call, host: str | None, prompt: str | None, timeout: float | None, **wishes: Any
    ) -> Answer:
        where = HERE if host is None else self._account.find(host)
        first_prompt = None if prompt is None else check_body(prompt.encode())
        order = self._launching.order(call, where, is_prompted=bool(first_prompt), **wishes)
        launched = await self._remote.step(call, where, self.launch, order)
        agent = Party(where, launched.result_as(_Launched).id, order.name, order.kind)
        # Before the wait, which may be cut short and leave the agent running.
        message = (
            self._mailer.send(call.caller, agent, MessageKind.CREATED, first_prompt) if first_prompt else None
        )
        answer = await self._remote.step(call, where, self.see_started, agent.id, timeout=timeout)
        if message:
            answer.result["prompt"] = self._ledger.note(message.id, tell=True).id
        return answer

    async def run(self, call: Call, **wishes: Any) -> Answer:
        """The person is about to watch it start."""
        return await self.start(call, timeout=None, **wishes)

    async def launch(self, call: Call, data: object) -> Answer:
        return Answer(
            self._views.agent(await self._launching.launch(call, convert(data, Order, "The order")))
        )

    async def see_started(self, call: Call, data: object, timeout: float | None) -> Answer:
        card = self._crew.registry[convert(data, str, "The agent")]
        if self._crew.registry.setup(card.id).creator != call.caller.address:
            raise LongwireError("not_allowed", "Someone else started that agent. Use `longwire wait`.")
        return await self._launching.see_started(card, timeout)

    async def resume(self, call: Call, target: Card, env: list[str], timeout: float) -> Answer:
        self._admission.admit_resume(call.caller, target, added := parse_assignments(env, call.env))
        self._crew.stop_cascade.forgive(target)
        card = await self._crew.lifecycle.resume(target.id, added)
        return await self._launching.when_ready(card, timeout, is_new=False)

    async def fork(
        self, call: Call, target: Card, name: str | None, env: list[str], timeout: float
    ) -> Answer:
        grant = self._admission.admit_fork(call.caller, target, added := parse_assignments(env, call.env))
        card = await self._crew.lifecycle.fork(target.id, name, added, grant, creator=call.caller.address)
        return await self._launching.when_ready(card, timeout, is_new=True)

    async def configure(
        self,
        call: Call,
        target: Card,
        now: bool | None,
        revive: bool | None,
        scope: str | None,
        hidden: bool,
        visible: bool,
        yes: bool,
        timeout: float,
        model: str | None,
        effort: str | None,
        mode: Mode | None,
    ) -> Answer:
        if hidden and visible:
            raise LongwireError("usage", "Give --hidden or --visible, not both.")
        options = LaunchOptions(model=model, effort=effort, mode=mode)
        if options and target.id == call.caller.id:
            raise LongwireError(
                "not_allowed", "An agent can't restart itself with other settings. Ask your person."
            )
        if scope:
            self._admission.admit_scope(call.caller, scope)
        if mode:
            self._admission.admit_mode(call.caller, target, mode)
        if options:
            await self._restart(call, target, options, yes)
        if revive is not None:
            self._crew.registry.change_setup(target.id, revive=revive)
        is_hidden = hidden if hidden or visible else None
        card = self._crew.registry.change(
            target.id, **_given({"now": now, "scope": scope, "hidden": is_hidden})
        )
        if options and card.status is AgentStatus.STARTING:
            return await self._launching.when_ready(card, timeout, is_new=False)
        return Answer(self._views.agent(card) | {"revive": self._crew.registry.setup(card.id).revive})

    async def _restart(self, call: Call, target: Card, options: LaunchOptions, yes: bool) -> None:
        try:
            await self._crew.lifecycle.configure(target.id, options, may_end_work=yes)
        except WorkAtRisk as work:
            names = "; ".join(work.names)
            await call.confirm(f"Restart {target.label}? That may end its background work: {names}.", yes=yes)
            await self._crew.lifecycle.configure(target.id, options, may_end_work=True)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
