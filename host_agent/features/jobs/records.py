"""A job's two rows: the parent's host keeps the `Job`, and the child's host the `Work`."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.link.tables import ReportRow, Row
from shared import limits
from shared.names import Count, Id, Millis, Name
from shared.payloads import Correspondent


class JobStatus(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    ABANDONED = "abandoned"  # it never got its brief, and its child is to be removed

    @property
    def is_open(self) -> bool:
        return self in (JobStatus.STARTING, JobStatus.RUNNING, JobStatus.PAUSED)


class Worktree(Struct, frozen=True):
    repository: str
    path: str
    branch: str
    base: str


class Job(ReportRow, frozen=True, kw_only=True):
    """Its id is also its brief's."""

    parent: Correspondent
    child: Correspondent
    child_host: str
    batch: Id
    task: Name
    title: str
    created_at: Millis
    status: JobStatus = JobStatus.STARTING
    result: str = ""
    is_cut: bool = False
    steps: Count = 0
    finished_at: Millis | None = None
    notice: Id | None = None  # the message that tells the parent
    told: tuple[str, ...] = ()  # the setbacks that it has heard of, by their `waiting_for`

    repository: str | None = None  # on the parent's host
    branch: str | None = None
    target: str | None = None  # the branch that the repository was on
    merged: bool = False
    conflicts: tuple[str, ...] = ()

    @property
    def parent_party(self) -> Party:
        return Party.at(self.host, self.parent)

    @property
    def child_party(self) -> Party:
        return Party.at(self.child_host, self.child)

    def told_to(self, outsider: str) -> Row | None:
        """The child's host must hear when a job is called off."""
        return (
            replace(self, repository=None, target=None, conflicts=()) if outsider == self.child_host else None
        )


class Work(ReportRow, frozen=True, kw_only=True):
    parent_host: str
    child: Id
    created_at: Millis
    status: JobStatus = JobStatus.RUNNING
    waiting_for: str | None = "brief"
    setback: str | None = None  # in words, while it stands still at a limit, a login or an interruption
    result: str = ""
    is_cut: bool = False
    briefed: bool = False  # the brief itself is pruned in time
    declared: bool = False  # the child has said that it is done
    steps: Count = 0
    worktree: Worktree | None = None

    def told_to(self, outsider: str) -> Row | None:
        """A job that it opened before it was limited must not stay open there for ever."""
        if outsider != self.parent_host:
            return None
        return Work(
            id=self.id,
            parent_host=self.parent_host,
            child=self.child,
            created_at=self.created_at,
            status=self.status,
            waiting_for=None,
            result="The `hosts` setting on the child's host withholds the result. Read it there.",
        )


def shorten(result: str) -> tuple[str, bool]:
    """What fits in a row, and whether that is less than all."""
    start = result.encode()[: limits.MAX_JOB_RESULT].decode(errors="ignore")
    return start, start != result
