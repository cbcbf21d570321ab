"""Routines."""

from host_agent.daemon.parts import Feature, Parts


def wire(parts: Parts) -> Feature:
    return Feature()
