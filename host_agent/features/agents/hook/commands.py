"""The declaration of `longwire hook`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import AGENT, PLUMBING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.agents.results import HookOutput


class PassHookEvent(Operation["HookOutput"], name="hook", does=PLUMBING, who=AGENT):
    """Pass on an agent's lifecycle event."""

    event: dict[str, object] = arg.record()
