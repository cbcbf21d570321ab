"""The commands about pull request watches."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.output import label
from host_agent.cli_support.runners import shows
from host_agent.features.watches.commands import WatchAdd, WatchList, WatchRemove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.watches.results import WatchView


def _watch_add_text(watch: WatchView) -> str:
    return f"Watching {watch['pull']} for {label(watch['agent'])} ({watch['id'][:8]}): {watch['progress']}."


def _watch_list_text(watches: list[WatchView]) -> str:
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


RUNNERS = (
    shows(WatchAdd, _watch_add_text),
    shows(WatchList, _watch_list_text),
    shows(WatchRemove, lambda watch: f"Removed the watch on {watch['pull']}."),
)
