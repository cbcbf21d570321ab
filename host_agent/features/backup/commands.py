"""The operations about this host's own data."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import (
    CONTROL,
    PERSON,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.backup.results import BackupView, RestoredHost


class BackUpHost(
    Operation["BackupView"],
    name="backup",
    does=CONTROL,
    who=PERSON,
    transfer="Backing up",
    example="laptop.backup",
):
    """Save this host's keys, database and settings in one private file."""

    file: str = arg.text("FILE", "a new file, or an earlier backup to replace")


class RestoreHost(
    Operation["RestoredHost"], name="restore", does=CONTROL, who=PERSON, local=True, example="laptop.backup"
):
    """Make this home the host in a backup."""

    file: str = arg.text("FILE", "from `longwire backup`")
    set_aside: bool = arg.flag("--set-aside", "first stop the host that is here, and move its files")
