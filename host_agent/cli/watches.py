"""The commands about pull request watches."""

from typing import Any

from host_agent.cli import output
from host_agent.cli.agents import label
from host_agent.cli.calling import call
from host_agent.cli.parsing import Invocation

Json = dict[str, Any]


def run_watch_add(invocation: Invocation) -> int:
    def render(watch: Json) -> str:
        return (
            f"Watching {watch['pull']} for {label(watch['agent'])} ({watch['id'][:8]}): {watch['progress']}."
        )

    return call(invocation, render)


def run_watch_list(invocation: Invocation) -> int:
    def render(watches: list[Json]) -> str:
        rows: list[list[object]] = [
            [
                watch["id"][:8],
                watch["pull"],
                label(watch["agent"]),
                watch["until"],
                watch["state"],
                watch["trouble"] or watch["progress"],
            ]
            for watch in watches
        ]
        return output.table("ID PULL AGENT UNTIL STATE LATEST", rows) if rows else "This Task has no watches."

    return call(invocation, render)


def run_watch_remove(invocation: Invocation) -> int:
    return call(invocation, lambda watch: f"Removed the watch on {watch['pull']}.")
