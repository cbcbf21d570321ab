"""Wiring for the things that a team works on, one file each."""

from host_agent.daemon.features import notes

FEATURES = {"notes": notes.wire}
