"""The base of the drivers that reach an agent by another way than typing, and so wrap its terminal's."""

from collections.abc import Awaitable, Callable

from host_agent.agents.terminal.driver import TerminalDriver
from host_agent.terminal.viewers import Viewer
from shared.status import AgentStatus

OpenTerminal = Callable[..., Awaitable[TerminalDriver]]  # given its `on_change`


class WrappingDriver:
    """The part of `Driver` that is passed on to the terminal unchanged."""

    terminal: TerminalDriver

    @property
    def pid(self) -> int:
        return self.terminal.pid

    @property
    def holder_pid(self) -> int:
        return self.terminal.holder_pid

    def text(self, lines: int | None = None) -> str:
        return self.terminal.text(lines)

    async def press(self, keys: list[str]) -> None:
        await self.terminal.press(keys)

    def attach(
        self, *, size: tuple[int, int], read_only: bool, title: str, send: Callable[[bytes], Awaitable[None]]
    ) -> Viewer:
        return self.terminal.attach(size=size, read_only=read_only, title=title, send=send)

    def retitle(self, title: str) -> None:
        self.terminal.retitle(title)

    @property
    def _has_exited(self) -> bool:
        return self.terminal.state.status is AgentStatus.EXITED
