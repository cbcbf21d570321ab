"""The declaration of `longwire completion`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import (
    READING,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.cli.results import CompletionScript


class CompleteWords(
    Operation["CompletionScript | list[str]"],
    name="completion",
    does=READING,
    local=True,
    cli="completion",
    example="bash",
):
    """Print the script that completes commands, agents and hosts."""

    shell: str = arg.text("SHELL", choices=("bash", "zsh"))
    words: list[str] = arg.rest("WORDS", "a command line, whose last word is completed instead")
