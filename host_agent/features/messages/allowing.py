"""`longwire allow`: letting a narrower agent message one in `full`."""

from msgspec import Struct

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.directory import Directory
from host_agent.mail.receiving.mode_guard import Pairs
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from shared.errors import not_allowed
from shared.names import Id


class _Pair(Struct, frozen=True):
    sender: Id
    receiver: Id
    undo: bool


class PairOperations:
    def __init__(
        self, pairs: Pairs, targets: Targets, directory: Directory, views: Views, remote: Remote
    ) -> None:
        self._pairs = pairs
        self._targets = targets
        self._directory = directory
        self._views = views
        self._remote = remote

    async def allow(self, call: Call, sender: str, target: str, undo: bool) -> Answer:
        narrower = Party.of(await self._targets.resolve(sender, call.caller))
        wider = await self._targets.resolve(target, call.caller)
        await self._remote.step(call, wider.host, self.let_pair, _Pair(narrower.id, wider.id, undo))
        passes = self._pairs.passes(narrower, self._directory.get(wider.host, wider.id) or wider)
        pair = {"from": self._views.party(narrower), "to": self._views.party(Party.of(wider))}
        return Answer(pair | {"allowed": passes or not undo})

    async def let_pair(self, call: Call, data: object) -> Answer:
        if not call.caller.is_person:
            raise not_allowed("Only a person may let one agent message another.")
        pair = convert(data, _Pair, "The pair")
        self._pairs.let(pair.sender, pair.receiver, undo=pair.undo)
        await self._remote.flush()
        return Answer({})
