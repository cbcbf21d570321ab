"""What the runner tells the daemon. A runner outlives upgrades of the daemon: add fields, and change none."""

from msgspec import Struct


class Thread(Struct, frozen=True, rename="camel"):
    id: str
    path: str | None = None  # of its history, which is written from its first turn on
    ephemeral: bool = False
    attached_to_thread_id: str | None = None
    parent_thread_id: str | None = None  # of a subagent
    agent_nickname: str | None = None

    @property
    def is_side(self) -> bool:
        return self.ephemeral or self.attached_to_thread_id is not None


class ShownThreads(Struct, frozen=True):
    """One line of JSON, sent when a daemon connects and whenever the person moves to another thread."""

    run: str
    started: float  # seconds since the epoch
    server: str  # its socket
    threads: tuple[Thread, ...] = ()  # each that has been the main one; the last is now
    since: float = 0.0  # when that one was opened
