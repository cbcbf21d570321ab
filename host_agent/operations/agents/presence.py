"""Noticing that an agent which Longwire doesn't run has gone, by the connection that its MCP server holds."""

from collections import Counter

from host_agent.agents.card import EXTERNAL
from host_agent.agents.crew import Crew
from host_agent.base.channel import Closed
from host_agent.base.clock import now
from host_agent.operations.call import Answer, Call
from shared.status import AgentStatus


class PresenceOperations:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._servers: Counter[str] = Counter()  # two windows of an editor may share a name

    async def presence(self, call: Call) -> Answer:
        """It exits, and is not stopped, so its children go on and its messages wait."""
        agent = call.caller.id
        self._servers[agent] += 1
        try:
            await call.tell({"present": True})
            await call.follow(lambda *_: None)
        except Closed:
            card = self._crew.registry.get(agent)
            is_last = self._servers[agent] == 1
            if is_last and card and card.interface == EXTERNAL and card.status is not AgentStatus.EXITED:
                self._crew.registry.change(
                    agent, status=AgentStatus.EXITED, hold="exited", exit_code=0, exited_at=now()
                )
        finally:
            self._servers -= Counter([agent])
        return Answer(None)
