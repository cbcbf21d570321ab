"""The interface that each kind's own channel has, and what an agent states through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from msgspec import Struct

from host_agent.base.changes import Changes
from host_agent.kind_support.endings import Ending
from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.requests import DialogRequest
from host_agent.kind_support.verdicts import Verdict


class Statement(Struct, frozen=True, kw_only=True):
    """What an agent says of its main conversation: the one that its person sees, and no side one."""

    run: str  # letters and digits that change whenever the channel forgets what it was given
    working: bool = False
    turns: int = 0  # grows as each begins, so that a short one is not missed
    request: DialogRequest | None = (
        None  # the oldest that is open; a subagent's too, since a person must answer it
    )
    lingers: bool = False  # the dialog of `request` will stay on the screen after the channel has answered it
    waiting: str | None = None  # the sort of a dialog that is open, and is no `request`
    ending: Ending | None = None  # of the last turn, from the moment at which `working` ends
    background: tuple[str, ...] | None = None
    mode: str | None = None
    session: str | None = None
    transcript_path: str | None = None
    closed: str | None = None  # why it takes no prompt for now, so that one must be typed


class AgentChannel(ABC):
    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        """`path` is its socket's. It calls `on_change` after each change of `statement`."""
        self._path = path
        self._on_change = on_change
        self._changes = Changes()

    @property
    @abstractmethod
    def statement(self) -> Statement | None:
        """None until the handshake, and while the agent's end is lost."""

    @abstractmethod
    async def run(self) -> None:
        """Keep in touch with the agent, which may have begun under an earlier daemon, until cancelled.

        Whoever then still waits for a verdict gets UNKNOWN.
        """

    @abstractmethod
    async def submit(self, submission: str, text: str, *, now: bool) -> Verdict:
        """TAKEN only on the agent's receipt that a turn took it, and once `statement` shows that turn.

        `now` is given only while it works, and asks for the running turn's next step.
        """

    @abstractmethod
    async def recover(self, submission: str) -> Verdict:
        """What became of one that an earlier daemon may have given to this same run."""

    @abstractmethod
    def withdraw(self, submission: str) -> None:
        """Ask that a submission under way end as NOT_TAKEN, if it still can."""

    @abstractmethod
    async def decide(self, request: str, approve: bool) -> None:
        """Approve that request this once, or deny it. Denying a question dismisses it."""

    @abstractmethod
    async def answer(self, request: str, answers: list[list[str]]) -> None:
        """For each of that request's questions, the labels of the chosen options, or a text of one's own."""

    async def answer_hook(self, event: HookEvent) -> str:
        """What the agent's hook is to print, which may take as long as a person does."""
        return ""
