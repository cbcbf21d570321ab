"""What only a person may let through: a pair that the mode guard refuses, and a loop that is held."""

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.features.messages.commands import AllowPair, LetPair, ReleaseMessages
from host_agent.features.messages.records import PairChange
from host_agent.features.messages.results import PairView, ReleasedMessages
from host_agent.mail.receiving.loop_guard import LoopGuard
from host_agent.mail.sending.allowed_pairs import AllowedPairs
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.results import Nothing
from host_agent.operations.views import Views
from shared.errors import not_allowed


class PermittingOperations:
    def __init__(
        self, pairs: AllowedPairs, loop_guard: LoopGuard, targets: Targets, views: Views, remote: Remote
    ) -> None:
        self._pairs = pairs
        self._loop_guard = loop_guard
        self._targets = targets
        self._views = views
        self._remote = remote

    async def allow(self, call: Call, args: AllowPair) -> Answer[PairView]:
        narrower = Party.of(await self._targets.resolve(args.sender, call.caller))
        wider = await self._targets.resolve(args.target, call.caller)
        change = LetPair(data=PairChange(narrower.id, wider.id, args.undo))
        await self._remote.run_step(call, wider.host, change, here=self.let_pair)
        sender, receiver = self._views.party(narrower), self._views.party(Party.of(wider))
        allowed = not args.undo or self._pairs.passes(narrower, wider)
        return Answer({"from": sender, "to": receiver, "allowed": allowed})

    async def let_pair(self, call: Call, args: LetPair) -> Answer[Nothing]:
        if not call.caller.is_person:
            raise not_allowed("Only a person may let one agent message another.")
        self._pairs.allow(args.data.sender, args.data.receiver, undo=args.data.undo)
        await self._remote.flush()
        return Answer({})

    async def release(self, call: Call, args: ReleaseMessages, target: Card) -> Answer[ReleasedMessages]:
        return Answer({"released": [self._views.message(each) for each in self._loop_guard.release(target)]})
