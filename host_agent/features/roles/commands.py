"""The operations about roles."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import AGENT, MESSAGING, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.roles.results import ReleasedRole, RoleView


class RoleClaim(Operation["RoleView"], name="role_claim", does=MESSAGING, who=AGENT, example="reviewer"):
    """Claim a role in your Task."""

    role: str = arg.text("ROLE", "its name, such as reviewer")


class RoleRelease(
    Operation["ReleasedRole"], name="role_release", does=MESSAGING, for_hosts=True, example="reviewer"
):
    """Give up a role."""

    role: str = arg.text("ROLE", "its name, such as reviewer")
    task: str | None = TASK


class RoleList(Operation["list[RoleView]"], name="role_list", does=READING):
    """List roles and their holders."""
