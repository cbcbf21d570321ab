"""The declaration of `longwire completion`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import (
    READING,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class CompleteWords(
    Operation["Any"], name="completion", does=READING, local=True, cli="completion", example="bash"
):
    """Print the script that completes commands, agents and hosts."""

    shell: str = arg.text("SHELL", choices=("bash", "zsh"))
    words: list[str] = arg.rest("WORDS", "a command line, whose last word is completed instead")
