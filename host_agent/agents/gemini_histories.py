"""Mending a Gemini CLI's history as soon as it can be, since any other that starts would delete it."""

from contextlib import suppress

from host_agent.agents.known_kinds import KnownKinds
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.kinds.gemini_files import missing_headers
from host_agent.store.events import EventLog


class GeminiHistories:
    def __init__(self, registry: Registry, kinds: KnownKinds, events: EventLog) -> None:
        self._registry = registry
        self._kinds = kinds
        events.listen(OwnCardChanged, self._agent_changed)

    def _agent_changed(self, event: OwnCardChanged) -> None:
        card = self._registry.get(event.agent)
        if card and self._kinds.of(card).wiring == "gemini":
            for path, header in missing_headers(self._registry.setup(card.id).history_env, card.cwd).items():
                with suppress(OSError), open(path, "a", encoding="utf-8") as history:
                    history.write(header)
