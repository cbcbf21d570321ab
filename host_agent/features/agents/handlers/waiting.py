"""Waiting until an agent has settled."""

from host_agent.access.targets import Targets
from host_agent.features.agents.commands import WaitForAgent
from host_agent.operations.call import Answer, Call
from host_agent.operations.results import AwaitedAgent
from host_agent.operations.waits import Waits
from shared.errors import LongwireError


class WaitingOperations:
    def __init__(self, targets: Targets, waits: Waits) -> None:
        self._targets = targets
        self._waits = waits

    async def wait(self, call: Call, args: WaitForAgent) -> Answer[AwaitedAgent]:
        card = await self._targets.resolve(args.target, call.caller)
        if card.id == call.caller.id:
            raise LongwireError(
                "not_allowed", "An agent can't settle while it waits for itself. End your turn."
            )
        return await self._waits.for_agent(call, card, args.until, args.timeout)
