"""Carrying out an order to start an agent on this host, and waiting until it is ready."""

import asyncio
import os
from contextlib import suppress
from typing import Any

import psutil

from host_agent.access.admission import Admission
from host_agent.agents.card import Card, Order
from host_agent.agents.environment import login_environment, parse_assignments
from host_agent.agents.parts import AgentParts
from host_agent.agents.projects import folder_for, place_abroad, unknown_project
from host_agent.base.background import BackgroundTasks
from host_agent.base.settings import SettingsFile
from host_agent.base.text import one_line
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.operations.arguments import convert
from host_agent.operations.call import STILL_WAITING, Answer, Call
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.status import AgentStatus

_FIRST_OUTPUT = 2.0  # a program that is still printing after this long has started, and is working
_RUN_PATIENCE = 60.0


class Launching:
    def __init__(
        self,
        crew: AgentParts,
        admission: Admission,
        views: Views,
        network: LinkParts,
        settings: SettingsFile,
        tasks: BackgroundTasks,
    ) -> None:
        self._crew = crew
        self._admission = admission
        self._views = views
        self._account = network.account
        self._events = network.events
        self._settings = settings
        self._tasks = tasks

    def order(
        self,
        call: Call,
        where: str,
        *,
        cwd: str | None,
        env: list[str],
        no_inbox: bool,
        size: object = None,
        **plain: Any,
    ) -> Order:
        """What the caller's flags ask of the host `where`."""
        project = None
        if where != HERE:
            project, cwd = place_abroad(call.cwd, cwd, self._settings.current.projects)
        elif call.cwd:
            cwd = os.path.join(call.cwd, os.path.expanduser(cwd or "."))
        else:
            cwd = cwd or "~"
        fields = {
            "cwd": cwd,
            "project": project,
            "env": parse_assignments(env, call.env),
            "inbox": not no_inbox,
        }
        return convert(plain | fields | ({"size": size} if size else {}), Order, "The order")

    def folder(self, order: Order) -> str:
        """Only a shell, as one over SSH does, falls back on the home folder."""
        cwd = order.cwd or folder_for(order.project, self._settings.load().projects)
        if cwd is None and order.kind != "shell":
            raise unknown_project(order.project)
        return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(cwd or "~")))

    async def launch(
        self,
        call: Call,
        order: Order,
        cwd: str | None = None,
        *,
        id: str | None = None,
        branch: str | None = None,
    ) -> Card:
        """`cwd` is a worktree that stands in for the order's folder."""
        env = await self._environment(call)  # first, so that nothing is awaited between admission and start
        grant = self._admission.admit(call.caller, order, self.folder(order))
        creator = call.caller.address
        return await self._crew.lifecycle.start(
            order, cwd or self.folder(order), grant, creator=creator, env=env, id=id, branch=branch
        )

    async def see_started(self, card: Card, timeout: float | None) -> Answer:
        """With no `timeout` it doesn't wait."""
        better = self._crew.kinds.better_for(card, self._crew.registry.setup(card.id).args)
        if timeout is None:
            self._tasks.spawn(self._free_name_if_stillborn(card), "watching a launch")
            answer = Answer(self._views.agent(card))
        else:
            answer = await self.when_ready(card, timeout, is_new=True)
        if not better:
            return answer
        advice = (
            f"{card.label}'s program has a kind of its own, which knows its status and approvals. "
            f"Use the kind `{better.name}` in place of `generic`, with only its arguments after `--`."
        )
        hint = " ".join(filter(None, (answer.hint, advice)))
        return Answer(answer.result | {"hint": hint}, answer.exit, hint)

    async def _environment(self, call: Call) -> dict[str, str]:
        """Some agents keep their keys from their commands and MCP servers, but a child needs them."""
        added = call.env if self._admission.may_add_variables(call.caller) else None
        if call.env is not None and (parent := self._crew.supervisor.running(call.caller.id)):
            with suppress(psutil.Error):
                return psutil.Process(parent.pid).environ() | (added or {})
        return await login_environment() if added is None else added

    async def when_ready(self, card: Card, timeout: float, *, is_new: bool) -> Answer:
        card = await self._started(card.id, timeout)
        name = f"{card.label}@{self._account.name}" if self._account.enrollment else card.label
        status, hint = 0, None
        if card.status is AgentStatus.EXITED:
            raise await self._exited_early(card, is_new)
        if card.status is AgentStatus.STARTING:
            status = STILL_WAITING
            hint = f"{name} is still starting. See `longwire read {name}`, or `longwire wait {name}`."
        elif card.status is AgentStatus.BLOCKED:
            driver = self._crew.supervisor.running(card.id)
            way = "approve" if card.dialog != "login" and driver and driver.dialog_digest() else "attach"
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
