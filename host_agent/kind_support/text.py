"""Makes text from others inert for one kind of agent."""

import re

from host_agent.kind_support.kind import Kind


def defuse(kind: Kind, text: str) -> str:
    """`text`, changed just enough that nothing in it (such as @file) acts when it is submitted."""
    for replacement in kind.defuse:
        text = re.sub(replacement.pattern, replacement.by, text)
    return text
