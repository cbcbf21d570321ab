"""What the runner tells the daemon. A runner outlives upgrades of the daemon: add fields, and change none."""

from msgspec import Struct


class Thread(Struct, frozen=True, rename="camel"):
    id: str
    path: str | None = None  # of the thread's history, which is written from its first turn on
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
    server: str  # the path of the server's socket
    threads: tuple[Thread, ...] = ()  # every thread that has been the main one; the present one is last
    since: float = 0.0  # when the present one was opened
