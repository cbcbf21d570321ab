"""The commands about the recap."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.runners import shows
from host_agent.features.recap.commands import ShowRecap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.recap.results import RecapView


def _recap_text(recap: RecapView) -> str:
    titled = {
        "Needs you": recap["needs_you"],
        "Failed": recap["failed"],
        "Finished": recap["finished"],
        "Out of reach": recap["unreachable"],
    }
    sections = [
        "\n".join([title, *(f"  {item['text']}" for item in items)])
        for title, items in titled.items()
        if items
    ]
    return "\n\n".join(sections) or f"Nothing to report since {output.moment(recap['since'])}."


RUNNERS = (shows(ShowRecap, _recap_text),)
