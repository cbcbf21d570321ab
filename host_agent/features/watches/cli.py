"""The commands about pull request watches."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation


def run_watch_add(invocation: Invocation) -> int:
    def render(watch: Json) -> str:
        return (
            f"Watching {watch['pull']} for {label(watch['agent'])} ({watch['id'][:8]}): {watch['progress']}."
        )

    return call(invocation, render)


def run_watch_list(invocation: Invocation) -> int:
    def render(watches: list[Json]) -> str:
        rows = [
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
        return output.table(
            "ID PULL AGENT UNTIL STATE LATEST", rows, empty="This Task has no watches.", spare="UNTIL AGENT"
        )

    return call(invocation, render)


def run_watch_remove(invocation: Invocation) -> int:
    return call(invocation, lambda watch: f"Removed the watch on {watch['pull']}.")
