"""The commands about the recap."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation

_RECAP = {"needs_you": "Needs you", "failed": "Failed", "finished": "Finished", "unreachable": "Out of reach"}


def run_recap(invocation: Invocation) -> int:
    def render(recap: Json) -> str:
        sections = [
            "\n".join([title, *(f"  {item['text']}" for item in recap[name])])
            for name, title in _RECAP.items()
            if recap[name]
        ]
        return "\n\n".join(sections) or f"Nothing to report since {output.moment(recap['since'])}."

    return call(invocation, render)
