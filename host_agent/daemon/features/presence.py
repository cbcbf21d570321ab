"""Wiring for agents that join through an MCP server of their own."""

from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.agents.presence import PresenceOperations


def wire(parts: Parts) -> Feature:
    operations = PresenceOperations(parts.crew.registry, parts.crew.lifecycle, parts.network.events)
    return Feature([operations], run=operations.notice_departures)
