"""Marking the messages that a failed or interrupted turn took, so that their senders hear of it."""

from host_agent.access.party import Party
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.mail.ledger import Ledger
from host_agent.store.arrears import Arrears
from host_agent.store.events import EventLog
from shared.payloads import FailedTurn


class FailedTurns:
    def __init__(self, ledger: Ledger, registry: Registry, events: EventLog) -> None:
        self._ledger = ledger
        self._registry = registry
        self._arrears = Arrears("that a turn has failed")
        self._marked: dict[str, FailedTurn] = {}
        events.listen_and_write(OwnCardChanged, self._agent_changed)

    def catch_up(self) -> None:
        for card in self._registry.cards():
            self._arrears.write(self._mark, card.id)

    def _agent_changed(self, event: OwnCardChanged) -> None:
        self._arrears.write(self._mark, event.agent)

    def _mark(self, agent: str) -> None:
        card = self._registry.get(agent)
        if card is None or card.last_unfinished is None:
            self._marked.pop(agent, None)
        elif (failure := card.last_unfinished) != self._marked.get(agent):
            with self._ledger.transaction():
                for message in self._ledger.latest_for(Party.of(card).address):
                    if message.turn == failure.turn:
                        self._ledger.note(message.id, failure=failure)
            self._marked[agent] = failure
