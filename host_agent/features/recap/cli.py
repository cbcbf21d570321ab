"""The commands about the recap."""

from host_agent.cli_support import output
from host_agent.cli_support.output import Json
from host_agent.cli_support.runners import shows
from host_agent.features.recap.commands import ShowRecap

_RECAP = {"needs_you": "Needs you", "failed": "Failed", "finished": "Finished", "unreachable": "Out of reach"}


def _recap_text(recap: Json) -> str:
    sections = [
        "\n".join([title, *(f"  {item['text']}" for item in recap[name])])
        for name, title in _RECAP.items()
        if recap[name]
    ]
    return "\n\n".join(sections) or f"Nothing to report since {output.moment(recap['since'])}."


RUNNERS = (shows(ShowRecap, _recap_text),)
