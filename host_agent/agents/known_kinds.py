"""The kinds that this host knows: the built-in ones, under the person's settings."""

from collections.abc import Sequence

from host_agent.agents.card import Card
from host_agent.base.settings import SettingsFile
from host_agent.base.spelling import did_you_mean
from host_agent.kind_support.kind import Kind, Rule
from host_agent.kind_support.programs import kind_of_program
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError

_MATCHES_NO_SCREEN = Rule(name="matches no screen", status="idle", title="(?!)")


class KnownKinds:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._loaded_from = settings.load()
        self._kinds = load_kinds(self._loaded_from.kinds)

    def find(self, name: str) -> Kind:
        """The kind of that name, by the settings as they are now."""
        if (settings := self._settings.load()) is not self._loaded_from:
            self._kinds, self._loaded_from = load_kinds(settings.kinds), settings
        if name not in self._kinds:
            hint = did_you_mean(name, self._kinds, f"The kinds are {', '.join(self._kinds)}.")
            raise LongwireError("unknown_kind", f"There is no kind of agent named {name[:40]!r}. {hint}")
        return self._kinds[name]

    def names(self) -> list[str]:
        return sorted({*self._kinds, *self._settings.current.kinds})

    def better_for(self, card: Card, args: Sequence[str]) -> Kind | None:
        """The kind of the program that a generic agent runs, if it has one."""
        return kind_of_program(args, self._kinds.values()) if card.kind == "generic" else None

    def of(self, card: Card) -> Kind:
        """An agent's kind. One that has left the settings matches no screen, so nothing is typed into it."""
        return self._kinds.get(card.kind) or Kind(name=card.kind, rules=(_MATCHES_NO_SCREEN,))
