"""Starting agents, here or on another host, and waiting until they are ready."""

import asyncio
import os
from typing import Any

import msgspec

from host_agent.access.party import Party
from host_agent.agents.card import DEFAULT_TASK, Card, Order
from host_agent.agents.crew import Crew
from host_agent.agents.environment import parse_assignments
from host_agent.base.tasks import Tasks
from host_agent.base.text import check_body, one_line
from host_agent.link.account import HERE
from host_agent.link.network import Network
from host_agent.mail.post import Post
from host_agent.operations.arguments import convert
from host_agent.operations.call import STILL_WAITING, Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.status import AgentStatus, MessageKind

_FIRST_OUTPUT = 2.0  # a program that is still printing after this long has started, and is working
_RUN_PATIENCE = 60.0


class StartingOperations:
    def __init__(
        self, crew: Crew, post: Post, views: Views, remote: Remote, network: Network, tasks: Tasks
    ) -> None:
        self._crew = crew
        self._post = post
        self._views = views
        self._remote = remote
        self._account = network.account
        self._events = network.events
        self._tasks = tasks

    async def start(
        self, call: Call, host: str | None, prompt: str | None, timeout: float | None, **wishes: Any
    ) -> Answer:
        where = HERE if host is None else self._account.find(host)
        first_prompt = None if prompt is None else check_body(prompt.encode())
        order = self._order(call, where, **wishes)
        if where == HERE:
            answer = await self._launch(call, order, timeout)
        else:
            args = {"order": msgspec.to_builtins(order), "timeout": timeout}
            answer = await self._remote.run(call, where, "launch", args, changes_agents=True)
        if first_prompt:
            agent = Party(where, answer.result["id"], order.name, order.kind)
            answer.result["prompt"] = self._post.send(
                call.caller, agent, MessageKind.CREATED, first_prompt
            ).id
        return answer

    async def run(self, call: Call, **wishes: Any) -> Answer:
        """The person is about to watch it start."""
        return await self.start(call, timeout=None, **wishes)

    async def launch(self, call: Call, order: object, timeout: float | None) -> Answer:
        return await self._launch(call, convert(order, Order, "The order"), timeout)

    async def resume(self, call: Call, target: Card, env: list[str], timeout: float) -> Answer:
        card = await self._crew.lifecycle.resume(target.id, parse_assignments(env))
        return await self._when_ready(card, timeout, is_new=False)

    async def fork(
        self, call: Call, target: Card, name: str | None, env: list[str], timeout: float
    ) -> Answer:
        card = await self._crew.lifecycle.fork(
            target.id, name, parse_assignments(env), creator=call.caller.address, parent=call.caller.agent
        )
        return await self._when_ready(card, timeout, is_new=True)

    async def configure(
        self, call: Call, target: Card, now: bool | None, timeout: float, **tuning: Any
    ) -> Answer:
        tuning = {name: value for name, value in tuning.items() if value is not None}
        if tuning and target.id == call.caller.id:
            raise LongwireError(
                "not_allowed", "An agent can't restart itself with other settings. Ask your person."
            )
        card = await self._crew.lifecycle.configure(target.id, tuning) if tuning else target
        if now is not None:
            card = self._crew.registry.change(card.id, now=now)
        if card.status is AgentStatus.STARTING:
            return await self._when_ready(card, timeout, is_new=False)
        return Answer(self._views.agent(card))

    def _order(
        self,
        call: Call,
        where: str,
        *,
        cwd: str | None,
        task: str | None,
        env: list[str],
        no_inbox: bool,
        size: object,
        **plain: Any,
    ) -> Order:
        if where == HERE and call.cwd:
            cwd = os.path.join(call.cwd, os.path.expanduser(cwd or "."))
        parent = self._crew.registry.get(call.caller.id)
        task = task or (parent.task if parent else DEFAULT_TASK)
        fields = {"cwd": cwd, "task": task, "env": parse_assignments(env), "inbox": not no_inbox}
        return convert(plain | fields | ({"size": size} if size else {}), Order, "The order")

    async def _launch(self, call: Call, order: Order, timeout: float | None) -> Answer:
        caller = call.caller
        card = await self._crew.lifecycle.start(
            order, creator=caller.address, parent=caller.agent, env=call.env
        )
        if timeout is None:
            self._tasks.spawn(self._free_name_if_stillborn(card), "watching a launch")
            return Answer(self._views.agent(card))
        return await self._when_ready(card, timeout, is_new=True)

    async def _when_ready(self, card: Card, timeout: float, *, is_new: bool) -> Answer:
        card = await self._started(card.id, timeout)
        name = f"{card.label}@{self._account.name}" if self._account.enrollment else card.label
        status, hint = 0, None
        if card.status is AgentStatus.EXITED:
            raise await self._exited_early(card, is_new)
        if card.status is AgentStatus.STARTING:
            status = STILL_WAITING
            hint = f"{name} is still starting. See `longwire read {name}`, or `longwire wait {name}`."
        elif card.status is AgentStatus.BLOCKED:
            way = "attach" if card.dialog in ("login", None) else "approve"
            hint = (
                f"{name} is at its {card.dialog or 'first'} dialog. `longwire read {name}` shows it, and "
                f"`longwire {way} {name}` resolves it. Messages wait until then."
            )
        return Answer(self._views.agent(card) | {"hint": hint}, status, hint)

    async def _started(self, agent: str, timeout: float) -> Card:
        registry, loop = self._crew.registry, asyncio.get_running_loop()
        deadline = loop.time() + timeout
        await self._events.until(
            lambda: registry[agent].status is not AgentStatus.STARTING, agent, timeout=timeout
        )
        turns, patience = registry[agent].turns, min(_FIRST_OUTPUT, deadline - loop.time())
        await self._events.until(
            lambda: registry[agent].status is not AgentStatus.WORKING or registry[agent].turns > turns,
            agent,
            timeout=patience,
        )
        return registry[agent]

    async def _exited_early(self, card: Card, is_new: bool) -> LongwireError:
        async with self._crew.supervisor.terminal(card) as driver:
            last_words = one_line(driver.text())[-300:]
        if is_new:
            await self._crew.lifecycle.delete(card.id)
        said = f" It said: {last_words}" if last_words else ""
        return LongwireError(
            "agent_not_ready",
            f"{card.label} exited with status {card.exit_code} before it was ready, "
            f"so check its arguments.{said}",
        )

    async def _free_name_if_stillborn(self, card: Card) -> None:
        try:
            card = await self._started(card.id, _RUN_PATIENCE)
            if card.status is AgentStatus.EXITED and card.exit_code and not card.stopped:
                await self._crew.lifecycle.archive(card.id)
        except LongwireError:
            return  # deleted meanwhile
