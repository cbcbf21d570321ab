"""A job's life: its statuses, what can happen to it, and where each happening leads.

A job has two rows, even when both of its agents are on one host. The parent's host keeps the `Job`, and the
child's host keeps the `Work`. Each row follows its own table below, and hears what the other row says.

`transition` alone decides a status, and `store.py` writes no status that didn't come from it.
"""

from enum import Enum, StrEnum, auto


class JobStatus(StrEnum):
    STARTING = "starting"  # its child is being started, and has no brief yet
    RUNNING = "running"
    PAUSED = "paused"  # its child has met a usage limit
    DONE = "done"
    FAILED = "failed"
    ABANDONED = "abandoned"  # it never got its brief, and its child is to be removed

    @property
    def is_open(self) -> bool:
        return self in (JobStatus.STARTING, JobStatus.RUNNING, JobStatus.PAUSED)


class Happening(Enum):
    """What a row's own side did or saw. Where the table has no entry for it, it is a bug, and raises."""

    # On the parent's side
    BRIEF_SENT = auto()
    START_FAILED = auto()  # a child of its batch didn't start, or the daemon died meanwhile
    LOST_TRACK = auto()  # the database is from before a gap, in which its brief may have gone out
    BRIEF_FAILED = auto()
    HOST_REVOKED = auto()
    ACCEPTED = auto()  # the parent or a person ran `job done`
    GIVEN_UP = auto()  # the parent or a person ran `job fail`

    # On the child's side
    AT_WORK = auto()
    AT_LIMIT = auto()
    FINISHED = auto()  # the child has nothing left to do, and nothing went wrong
    FELL_SHORT = auto()  # it crashed, was stopped, failed a turn for good, or ran `job fail`


class Word(Enum):
    """What the other side says. It may be late, repeated or false: out of turn, it is ignored."""

    CHILD_RUNNING = auto()
    CHILD_PAUSED = auto()
    CHILD_DONE = auto()
    CHILD_FAILED = auto()

    PARENT_DONE = auto()
    PARENT_FAILED = auto()
    NO_BRIEF_COMING = auto()


Life = dict[JobStatus, dict[Happening | Word, JobStatus]]

_AWAITING_THE_CHILD: dict[Happening | Word, JobStatus] = {
    Word.CHILD_RUNNING: JobStatus.RUNNING,
    Word.CHILD_PAUSED: JobStatus.PAUSED,
    Word.CHILD_DONE: JobStatus.DONE,
    Word.CHILD_FAILED: JobStatus.FAILED,
    Happening.ACCEPTED: JobStatus.DONE,
    Happening.GIVEN_UP: JobStatus.FAILED,
    Happening.BRIEF_FAILED: JobStatus.FAILED,
    Happening.HOST_REVOKED: JobStatus.FAILED,
}
PARENTS_ROW: Life = {  # the first status of each table is the one that a new row has
    JobStatus.STARTING: {
        Happening.BRIEF_SENT: JobStatus.RUNNING,
        Happening.START_FAILED: JobStatus.ABANDONED,
        Happening.LOST_TRACK: JobStatus.FAILED,  # its child may have done the work, so it must not be removed
    },
    JobStatus.RUNNING: _AWAITING_THE_CHILD,
    JobStatus.PAUSED: _AWAITING_THE_CHILD,
    JobStatus.DONE: {},
    JobStatus.FAILED: {},
    JobStatus.ABANDONED: {},
}

_WATCHING_THE_CHILD: dict[Happening | Word, JobStatus] = {
    Happening.AT_WORK: JobStatus.RUNNING,
    Happening.AT_LIMIT: JobStatus.PAUSED,
    Happening.FINISHED: JobStatus.DONE,
    Happening.FELL_SHORT: JobStatus.FAILED,
    Word.PARENT_DONE: JobStatus.DONE,
    Word.PARENT_FAILED: JobStatus.FAILED,
    Word.NO_BRIEF_COMING: JobStatus.ABANDONED,
}
CHILDS_ROW: Life = {
    JobStatus.RUNNING: _WATCHING_THE_CHILD,
    JobStatus.PAUSED: _WATCHING_THE_CHILD,
    JobStatus.DONE: {},
    JobStatus.FAILED: {Word.NO_BRIEF_COMING: JobStatus.ABANDONED},  # it crashed while its batch was starting
    JobStatus.ABANDONED: {},
}

# What each row's status says to the other side. Any other status says nothing.
CHILDS_WORD = {
    JobStatus.RUNNING: Word.CHILD_RUNNING,
    JobStatus.PAUSED: Word.CHILD_PAUSED,
    JobStatus.DONE: Word.CHILD_DONE,
    JobStatus.FAILED: Word.CHILD_FAILED,
}
PARENTS_WORD = {
    JobStatus.DONE: Word.PARENT_DONE,
    JobStatus.FAILED: Word.PARENT_FAILED,
    JobStatus.ABANDONED: Word.NO_BRIEF_COMING,
}


class IllegalJobMove(RuntimeError):
    """This host's own code tried what the tables forbid. It is no `LongwireError`, so nothing swallows it."""


def first_status(life: Life) -> JobStatus:
    return next(iter(life))


def transition(life: Life, status: JobStatus, what: Happening | Word) -> JobStatus | None:
    """The status after `what`, or None for a word out of turn."""
    after = life[status].get(what)
    if after is None and isinstance(what, Happening):
        raise IllegalJobMove(f"{what} can't happen to a job that is {status}")
    return after
