"""What the rest of the host needs from a running agent, whatever its interface."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from msgspec import Struct

from host_agent.kind_support.endings import Ending
from host_agent.kind_support.verdicts import Verdict
from host_agent.terminal.viewers import Viewer
from shared.names import new_id
from shared.status import AgentStatus


class Hold(Struct, frozen=True):
    """Why the gate is shut. `code` is a message's `waiting_for`; `detail` is a sentence for a person."""

    code: str
    detail: str


class State(Struct, frozen=True):
    status: AgentStatus  # never `done`: only the registry knows who has looked
    signal: str  # what gave the status
    hold: Hold | None  # None when a prompt may go in
    hold_now: Hold | None  # the same, for a prompt that may go in while the agent works
    dialog: str | None = None  # with `blocked`: approval, question, trust, login, update…
    exit_code: int | None = None
    ending: Ending | None = None  # of the last turn, from when that shows as over until the next begins
    background: tuple[str, ...] | None = None  # the work that the agent says it has left running
    mode: str | None = None  # in force, by its own word: a `Mode`, or its own name for one that we lack


class Capacity(Struct, frozen=True):
    """What one submission may hold."""

    multiline: bool
    max_bytes: int | None
    channel: str | None = None  # which run of the agent's own channel will carry it; None if it is typed

    def new_submission(self) -> str:
        """The id says which way carries it, so that after a crash only that way is asked about it."""
        return f"{self.channel}.{new_id()}" if self.channel else new_id()

    @staticmethod
    def channel_of(submission: str) -> str:
        return submission.rpartition(".")[0]


class Driver(Protocol):
    """A driver calls its `on_change` after every change of `state`.

    Every turn shows as `working` and then as something else, however short it was.
    """

    @property
    def state(self) -> State: ...

    @property
    def pid(self) -> int: ...

    @property
    def holder_pid(self) -> int: ...

    def text(self, lines: int | None = None) -> str:
        """What a person who attached would see, and what scrolled off it."""

    def report(self, status: AgentStatus) -> None: ...

    async def capacity(self) -> Capacity: ...

    async def submit(self, submission: str, text: str, *, now: bool) -> Verdict:
        """Give the agent one prompt, if the gate is open. `submission` is an id that is never reused.

        This may take as long as a dialog stays open. On TAKEN, `state` is idle only if the turn is over.
        """

    async def recover(self, submission: str, text: str) -> Verdict:
        """Finish a submission that an earlier daemon may have begun."""

    def withdraw(self, submission: str) -> None:
        """Ask that a submission under way end as NOT_TAKEN, if it still can."""

    async def press(self, keys: list[str]) -> None: ...

    async def interrupt(self) -> None: ...

    async def unpause(self) -> None:
        """Take the agent's usage limit to be over, so that the gate opens."""

    async def until_dialog_drawn(self) -> None:
        """Return once an open dialog's digest can be expected to hold."""

    def dialog_digest(self) -> str | None: ...

    def dialog_text(self) -> str | None: ...

    async def answer(self, approve: bool, seen: str | None) -> None:
        """Approve or deny the dialog with the digest `seen`, or else the one that shows now."""

    async def answer_question(self, text: str, seen: str | None) -> str:
        """Answer a question in the same way, and return its text. Any other dialog is refused."""

    def attach(
        self, *, size: tuple[int, int], read_only: bool, title: str, send: Callable[[bytes], Awaitable[None]]
    ) -> Viewer: ...

    def retitle(self, title: str) -> None: ...

    async def stop(self) -> None:
        """End the agent and its processes, but for those that have detached themselves."""

    async def disconnect(self) -> None:
        """Let go of the agent and leave it running."""
