"""A circuit breaker for waits on an agent that keeps timing out. It never refuses a message."""

from msgspec import Struct

from host_agent.agents.card import Card
from host_agent.base.clock import now
from host_agent.base.settings import SettingsFile
from shared import limits


class _Circuit(Struct):
    turns: int  # the agent's count of turns when waits on it began to time out
    timeouts: int = 0
    last: int = 0


class CircuitBreaker:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._circuits: dict[str, _Circuit] = {}

    def open_for(self, card: Card | None) -> int:
        """The milliseconds for which waits on the agent return at once. A timeout after that reopens it."""
        circuit, rules = self._circuit(card), self._settings.current.runaway
        if circuit is None or not rules.timeouts or circuit.timeouts < rules.timeouts:
            return 0
        return max(0, circuit.last + rules.cooldown_millis - now())

    def record(self, card: Card | None, *, timed_out: bool) -> None:
        if card and timed_out:
            recent = now() - limits.DAY
            self._circuits = {id: each for id, each in self._circuits.items() if each.last > recent}
            circuit = self._circuits[card.id] = self._circuit(card) or _Circuit(card.turns)
            circuit.timeouts, circuit.last = circuit.timeouts + 1, now()
        elif card:
            self._circuits.pop(card.id, None)

    def _circuit(self, card: Card | None) -> _Circuit | None:
        """An agent that has finished a turn since is not stuck."""
        circuit = self._circuits.get(card.id) if card else None
        return circuit if card and circuit and circuit.turns == card.turns else None
