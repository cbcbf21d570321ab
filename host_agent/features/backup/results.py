"""What backing up and restoring give."""

from typing import Annotated, TypedDict

from host_agent.operations.results import Time


class BackupView(TypedDict):
    path: str
    host: str
    created_at: Time
    size: Annotated[int, "in bytes"]


class RestoredHost(TypedDict):
    host: str
    created_at: Annotated[Time, "of the backup"]
    set_aside: Annotated[str | None, "the folder that has what this home held"]
