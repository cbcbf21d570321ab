"""From a request to its handler: check the shape, then the authority, then run it where it belongs."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from host_agent.access import errands
from host_agent.access.party import THE_PERSON_BY_HAND, Party
from host_agent.access.paths import Paths, named_paths
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.agents.environment import parse_assignments
from host_agent.agents.parts import AgentParts
from host_agent.base.arguments import ENV
from host_agent.base.channel import Channel, Closed, Json
from host_agent.base.client import API_VERSION
from host_agent.base.spec import HOST, READING, Operation
from host_agent.features.catalog import OPERATIONS
from host_agent.kind_support.verdicts import Outcome
from host_agent.link.account import HERE
from host_agent.link.foreign import other_user, user_of
from host_agent.mail.receiving.gate import Gate
from host_agent.operations import transcripts
from host_agent.operations.arguments import Request, parse_request
from host_agent.operations.call import Answer, Call, Handler
from host_agent.operations.files import FileChannel
from host_agent.operations.remote import Remote
from host_agent.store.events import EventLog
from shared.errors import LongwireError, ReportedError

log = logging.getLogger(__name__)
_REPLICATED = ("unknown_item", "unknown_artifact", "unknown_note", "unknown_task", "unknown_job")
Identify = Callable[[Request], Awaitable[Party]]


class Dispatcher:
    def __init__(
        self,
        *,
        targets: Targets,
        policy: Policy,
        reach: Reach,
        crew: AgentParts,
        remote: Remote,
        gate: Gate,
        events: EventLog,
    ) -> None:
        self._handlers: dict[str, Handler] = {}
        self._groups: list[object] = []
        self._targets = targets
        self._policy = policy
        self._reach = reach
        self._paths = Paths(crew)
        self._crew = crew
        self._copies = crew.copies
        self._remote = remote
        self._gate = gate
        self._events = events

    def add(self, *groups: object) -> None:
        self._groups += groups

    def bind(self) -> None:
        """Each operation's handler is the method of that name in exactly one group."""
        for name in OPERATIONS:
            found = [getattr(group, name) for group in self._groups if hasattr(group, name)]
            if len(found) != 1:
                raise LookupError(f"The operation {name} needs one handler, and has {len(found)}.")
            self._handlers[name] = found[0]

    async def ask(self, caller: Party, name: str, args: Json) -> Answer:
        """Run an operation as part of another, with the caller's rights. Any path is the daemon's own."""
        _, operation, args = parse_request({"v": API_VERSION, "op": name, "args": args})
        with closing(Call(caller, FileChannel(None, None), b"", None, None)) as call:
            return await self._run(call, operation, args)

    async def serve_host(self, host: str, channel: Channel) -> None:
        """That host vouches for its caller."""

        async def identify(request: Request) -> Party:
            if request.caller is None:
                raise LongwireError("usage", "A call must say whom it is for.")
            caller = Party.at(host, request.caller)
            if caller.agent and not self._crew.directory.get(host, caller.id):
                await self._remote.sync()
            return caller

        await self.serve(channel, identify)

    async def serve_the_person(self, channel: Channel) -> None:
        """For a door that has checked that itself."""

        async def identify(_: Request) -> Party:
            return THE_PERSON_BY_HAND

        await self.serve(channel, identify)

    async def serve(self, channel: Channel, identify: Identify) -> None:
        try:
            with suppress(Closed):
                try:
                    await self._serve(channel, identify)
                except ReportedError as error:
                    await channel.send(error.as_json())
                except Closed:
                    raise
                except Exception:
                    log.exception("an operation failed")
                    failure = LongwireError(
                        "internal", "The daemon met a fault. `longwire logs` has the details."
                    )
                    await channel.send(failure.as_json())
        finally:
            channel.close()

    async def _serve(self, channel: Channel, identify: Identify) -> None:
        header, body = await channel.receive()
        request, operation, args = parse_request(header)
        self._crew.terms.review()
        caller = await identify(request)
        is_local = caller.host == HERE
        call = Call(
            caller, channel, body, request.cwd if is_local else None, request.env if is_local else None
        )
        try:
            if is_local:
                opened = [(path, "read") for path in request.files]
                for path, access in dict.fromkeys([*opened, *named_paths(operation, args, call.absolute)]):
                    await self._paths.check(caller, operation, path, access)
            answer = await self._run(call, operation, args)
            if not is_local and operation.does != READING:
                await self._crew.flush()
            news = self._events.unheard_news() if request.wants_news and is_local and caller.is_person else []
            await self._answer(call, answer, [item.text for item in news])
        except LongwireError as error:
            if is_local and error.code in _REPLICATED and (why := self._reach.withheld()):
                raise LongwireError(error.code, f"{error.message} {why}", **error.details) from None
            raise
        finally:
            call.close()

    async def _run(self, call: Call, operation: Operation, args: Json) -> Answer:
        caller, is_local = call.caller, call.caller.host == HERE
        if operation.who == HOST if is_local else not operation.for_hosts:
            raise LongwireError("not_allowed", f"`{operation.name}` can't be called this way.")
        self._policy.check_caller(caller, operation)
        if operation.at_target:
            card = await self._targets.resolve_any(args["target"], caller)
            if user_of(card.host):
                if copy := transcripts.of_other_user(self._copies, card, operation.name, args):
                    return copy
                raise other_user(self._targets.describe(card), card.host)
            if card.host != HERE:
                return await self._run_there(call, operation, card, args)
            self._policy.check_target(caller, operation, card, args.get("keys", []))
            args = args | {"target": card}
        with errands.on_behalf_of(caller):
            return await self._handlers[operation.name](call, **args)

    async def _run_there(self, call: Call, operation: Operation, card: Card, args: Json) -> Answer:
        if ENV in operation.args:
            added = parse_assignments(args["env"], call.env)
            args = args | {"env": [f"{name}={value}" for name, value in added.items()]}
        try:
            return await self._remote.run(call, card.host, operation.name, args | {"target": card.id})
        except LongwireError as error:
            if operation.name != "transcript" or error.code != "host_unreachable":
                raise
            # Its own host can't be asked whether the caller may read it, so this one decides.
            self._policy.check_target(call.caller, operation, card, [])
            if copy := transcripts.synced(self._copies, card, args["last"]):
                return copy
            raise

    async def _answer(self, call: Call, answer: Answer, news: list[str]) -> None:
        last = {"result": answer.result, "exit": answer.exit, "hint": answer.hint, "news": news}
        if not answer.handover:
            return await call.send(last)
        outcome = Outcome.NOT_TAKEN
        try:
            await call.send(last | {"handover": True})
            outcome = Outcome.UNKNOWN
            taken = (await call.receive())[0].get("taken")
            outcome = Outcome.TAKEN if taken else Outcome.NOT_TAKEN
        finally:
            self._gate.finish(answer.handover, outcome)
