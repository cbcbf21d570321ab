"""Proposing, approving and running routines. A change is passed on to the host that runs the routine."""

import os
from contextlib import suppress

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.access.task_rights import TaskRights
from host_agent.agents.projects import place_abroad
from host_agent.base.spec import Operation
from host_agent.base.text import check_body
from host_agent.features.routines.commands import (
    RoutineApprove,
    RoutineDecline,
    RoutineDelete,
    RoutineList,
    RoutinePause,
    RoutinePropose,
    RoutineRun,
)
from host_agent.features.routines.records import Command, Prompt, Routine
from host_agent.features.routines.results import RoutineView
from host_agent.features.routines.runner import RoutineRunner
from host_agent.features.routines.schedule import Schedule, local_zone
from host_agent.features.routines.store import RoutineStore
from host_agent.features.routines.views import RoutineViews
from host_agent.link.account import HERE, Account
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared.errors import LongwireError, not_allowed

_SHELL_OPERATORS = {"&&", "||", "|", ">", ">>", "2>&1"}


class RoutineOperations:
    def __init__(
        self,
        routines: RoutineStore,
        runner: RoutineRunner,
        views: RoutineViews,
        *,
        rights: TaskRights,
        reach: Reach,
        targets: Targets,
        remote: Remote,
        account: Account,
    ) -> None:
        self._routines = routines
        self._runner = runner
        self._views = views
        self._rights = rights
        self._reach = reach
        self._targets = targets
        self._remote = remote
        self._account = account

    async def routine_propose(self, call: Call, args: RoutinePropose) -> Answer[RoutineView]:
        cwd, task, to = args.cwd, args.task, args.to
        if (args.prompt is None) == (not args.command) or (to if args.command else args.host or cwd):
            raise LongwireError(
                "usage", "Give --prompt (with --to), or a command after -- (with --host, --cwd)."
            )
        if args.zone and args.cron is None:
            raise LongwireError("usage", "--zone is for a schedule. Add --cron.")
        task = await self._rights.synced_to_write(call.caller, task)
        schedule = (
            None if args.cron is None else Schedule(" ".join(args.cron.split()), args.zone or local_zone())
        )
        action: Command | Prompt
        if args.prompt is None:
            old = self._routines.get(task, args.name)
            where = self._account.find(args.host) if args.host else old.host if old else HERE
            action = Command(_as_written(args.command), _folder(call, cwd))
        else:
            where, action = await self._prompt(call.caller, args.prompt, to)
            to = action.agent
        if (old := self._routines.get(task, args.name)) and old.host != where:
            raise LongwireError(
                "name_taken",
                f"The routine {old.name} is on {self._account.name_of(old.host)}. Delete it first, "
                "or choose another name.",
            )
        if where == HERE:
            if old:
                self._rights.check_may_delete(call.caller, old.creator, old.name)
            answer = await self._changed(
                self._routines.propose(call.caller, task, args.name, action, schedule)
            )
        else:
            proposal = RoutinePropose(
                name=args.name, task=task, prompt=args.prompt, to=to, command=args.command
            )
            proposal.cwd = _folder_abroad(call, cwd) if args.command else None
            if schedule:
                proposal.cron, proposal.zone = schedule.cron, schedule.zone
            answer = await self._pass_on(call, where, proposal)
        return self._with_next_step(call.caller, answer)

    async def routine_list(self, call: Call, args: RoutineList) -> Answer[list[RoutineView]]:
        task = args.task
        if args.all and (args.name or task):
            raise LongwireError("usage", "--all is for every Task's routines. Leave out the name and --task.")
        await self._remote.sync()
        routines: list[Routine] = []
        if args.all:
            for each in sorted({routine.task for routine in self._routines.rows}):
                with suppress(LongwireError):  # it is outside the caller's scope
                    routines += self._routines.of_task(self._rights.to_read(call.caller, each))
        else:
            task = self._rights.to_read(call.caller, task)
            routines = [self._routines.find(task, args.name)] if args.name else self._routines.of_task(task)
        return Answer([self._views.routine(routine) for routine in routines])

    async def routine_approve(self, call: Call, args: RoutineApprove) -> Answer[RoutineView]:
        digest = args.digest
        routine = self._routines.find(await self._rights.synced_to_write(call.caller, args.task), args.name)
        if digest is None:
            if not await call.ask(f"{self._views.content(routine)}\nApprove it?", optional=True):
                raise LongwireError(
                    "declined",
                    f"Nothing was approved. With no terminal, read `longwire routine list {routine.name}` "
                    "and give its --digest.",
                )
            digest, routine = routine.digest, self._routines.find(routine.task, routine.id)
        if routine.host != HERE:
            return await self._pass_on(
                call, routine.host, RoutineApprove(name=routine.id, task=routine.task, digest=digest)
            )
        return await self._changed(self._routines.approve(call.caller, routine, digest))

    async def routine_decline(self, call: Call, args: RoutineDecline) -> Answer[RoutineView]:
        routine = self._routines.find(await self._rights.synced_to_write(call.caller, args.task), args.name)
        if routine.host != HERE:
            return await self._pass_on(
                call, routine.host, RoutineDecline(name=routine.id, task=routine.task, digest=args.digest)
            )
        return await self._changed(self._routines.decline(routine, args.digest or routine.digest))

    async def routine_pause(self, call: Call, args: RoutinePause) -> Answer[RoutineView]:
        routine = self._routines.find(await self._rights.synced_to_write(call.caller, args.task), args.name)
        if routine.host != HERE:
            return await self._pass_on(call, routine.host, RoutinePause(name=routine.id, task=routine.task))
        return await self._changed(self._routines.pause(routine))

    async def routine_run(self, call: Call, args: RoutineRun) -> Answer[RoutineView]:
        routine = self._routines.find(await self._rights.synced_to_write(call.caller, args.task), args.name)
        if routine.host != HERE:
            return await self._pass_on(call, routine.host, RoutineRun(name=routine.id, task=routine.task))
        if routine.schedule and not call.caller.is_person:
            raise not_allowed(
                f"{routine.name} is approved for its schedule. Only a person runs it at other times."
            )
        own = self._reach.card_of(call.caller)
        await self._runner.run(routine, own.steps + 1 if own else 0)
        return await self._changed(self._routines.find(routine.task, routine.id))

    async def routine_delete(self, call: Call, args: RoutineDelete) -> Answer[RoutineView]:
        routine = self._routines.find(await self._rights.synced_to_write(call.caller, args.task), args.name)
        if routine.host != HERE:
            return await self._pass_on(call, routine.host, RoutineDelete(name=routine.id, task=routine.task))
        self._rights.check_may_delete(call.caller, routine.creator, routine.name)
        self._routines.rows.remove(routine.id)
        answer = await self._changed(routine)
        answer.result["deleted"] = True
        return answer

    async def _prompt(self, caller: Party, text: str, to: str | None) -> tuple[str, Prompt]:
        """Gives the host of the prompt's agent too."""
        if to is None and caller.is_person:
            raise LongwireError("usage", "Say who gets the prompt, with --to.")
        card = await self._targets.resolve(to or "self", caller)
        if why := self._reach.obstacle(self._reach.card_of(caller), card):
            raise not_allowed(f"You can't reach {card.label}: {why}.")
        if not card.inbox:
            raise LongwireError("no_inbox", f"{card.label} has no inbox. Choose another agent.")
        return card.host, Prompt(check_body(text.encode()).decode(), card.id)

    def _with_next_step(self, caller: Party, answer: Answer[RoutineView]) -> Answer[RoutineView]:
        shown = answer.result
        if caller.host != HERE or shown["state"] == "approved":
            return answer
        if caller.is_person:
            return Answer(shown, hint=f"It runs only after `longwire routine approve {shown['name']}`.")
        if shown["state"] != "proposed":
            return Answer(shown, hint=f"Your person has {shown['state']} exactly this, so it won't run.")
        own = self._reach.card_of(caller)
        news = "You will get a message." if own and own.inbox else "`longwire routine list` will say."
        return Answer(shown, hint=f"Your person has been told. It runs only once they approve it. {news}")

    async def _pass_on(self, call: Call, host: str, args: Operation[RoutineView]) -> Answer[RoutineView]:
        if call.caller.host != HERE:
            raise not_allowed("That routine is on a third host. Try again.")
        return await self._remote.forward(call, host, args)

    async def _changed(self, routine: Routine) -> Answer[RoutineView]:
        await self._remote.flush()
        return Answer(self._views.routine(routine))


def _as_written(words: list[str]) -> tuple[str, ...]:
    """No shell reads the words, so a second command would only be arguments, and might "succeed"."""
    if any("\r\n" in word or word.endswith("\r") for word in words):
        raise LongwireError(
            "usage", "The command has Windows line ends, which a shell takes for text. Remove each \\r."
        )
    sign = "a second line" if "\n" in words[0] else next((w for w in words if w in _SHELL_OPERATORS), None)
    if sign:
        raise LongwireError(
            "usage",
            f"No shell runs a routine's command, so {sign} wouldn't work as in one. "
            "Give bash -eo pipefail -c '…', which stops at a failure.",
        )
    return tuple(words)


def _folder(call: Call, cwd: str | None) -> str:
    return os.path.normpath(os.path.join(call.cwd or os.path.expanduser("~"), os.path.expanduser(cwd or ".")))


def _folder_abroad(call: Call, cwd: str | None) -> str:
    """A routine's folder is part of what is approved, so it doesn't follow that host's `projects`."""
    if folder := place_abroad(call.cwd, cwd, {})[1]:
        return folder
    raise LongwireError(
        "unknown_project", "Say where on that host the command runs, with --cwd; '~' is its home folder."
    )
