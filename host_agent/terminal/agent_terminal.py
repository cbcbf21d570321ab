"""An agent's terminal as the daemon sees it: the holder's output on an emulated screen, and its viewers."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Protocol

import msgspec

from host_agent.base.background import BackgroundTasks, within
from host_agent.kind_support.keys import encode_keys
from host_agent.terminal import stream
from host_agent.terminal.holder import files, wire
from host_agent.terminal.holder_link import HolderLink
from host_agent.terminal.keystrokes import Keystrokes
from host_agent.terminal.modes import ALTERNATE_SCREEN, APPLICATION_CURSOR
from host_agent.terminal.screen import Screen
from host_agent.terminal.viewers import Viewer
from shared import limits

log = logging.getLogger(__name__)

# A viewer with this window takes the agent's size, and is told that size before each picture.
ANY_SIZE = (9999, 9999)
_SNAPSHOT_AFTER_BYTES = 256 * 1024
_SNAPSHOT_DELAY = 1.0
_PACK_AFTER = 2.0  # without output
_REDRAW_STEP = 0.15
_UNNOTICED = 1.0  # a program may never learn of a size that lasts less long than this
_CONNECT_TIMEOUT = 10.0


class SavedState(msgspec.Struct):
    """What the daemon has learned about an agent. The holder keeps it for the next daemon."""

    draft: int = 0
    reported: str | None = None
    enter_delay: float = 0.0
    # Of a generic agent
    waits_visibly: bool = False  # the holder has seen it wait for input, so that check works
    unread_at: int | None = None  # the output offset at which input was last taken back
    prompt: str | None = None  # the shape of the line at which it took its first message
    outline: str | None = None  # of the screen on which it took its last message
    left: tuple[str, int] | None = None  # the end and length of a cancelled text that may still show
    prompted_at: float | None = None  # when a turn began that is not known to be over
    # Of any
    was_ready: bool = False
    turn_due: float | None = None  # when a slow turn must show, by the machine's monotonic clock
    own_text: str | None = None  # the last submission's text, until a person edits the box
    typed_at: float = 0.0  # when that text was pasted, in seconds since the epoch
    is_queued: bool = False  # it was typed during a turn, so the history lacks it for a while
    resumes: bool = False  # it was launched into an earlier conversation
    own_size: tuple[int, int] | None = None  # its size while no viewer gives it one


class Observer(Protocol):
    def on_caught_up(self) -> None: ...
    def on_output(self) -> None: ...
    def on_keys(self) -> None: ...
    def on_holder_news(self) -> None: ...


def sane_size(cols: int, rows: int) -> tuple[int, int]:
    """A terminal that doesn't know its size says 0."""
    most = limits.MAX_TERMINAL_SIZE
    return min(cols, most) if cols > 1 else 80, min(rows, most) if rows > 0 else 24


class AgentTerminal:
    def __init__(self, folder: str, *, is_new: bool) -> None:
        self.folder = folder
        self.link = HolderLink(self._on_frame, self._on_lost)
        self.screen = Screen(80, 24, on_unpacked=self._plan_packing)
        self.person = Keystrokes()
        self.saved = SavedState()
        self.observer: Observer | None = None
        self.pid = self.holder_pid = 0
        self.offset = 0  # how much output the screen has been fed
        self.quiet_since = time.monotonic()  # as the holder reported it on connecting
        self.progress = wire.READ
        self.open_submission = ""  # the latest submission, which an earlier daemon may have left unsettled
        self.connected = self.exited = self._redrawing = False
        self.let_go = False  # this daemon has closed its end; the agent may well live on
        self.exit_code: int | None = None
        # Queries from while no daemon was there have timed out, and a late answer would pass for keys.
        self._answers_queries = is_new
        self._ready = asyncio.Event()
        self._snapshot_offset = 0
        self._left_at: dict[tuple[int, int], float] = {}  # when the terminal last had each recent size
        self._snapshot_due = self._packing_due = False
        self._splitter = stream.Splitter()
        self._viewers: list[Viewer] = []
        self._tasks = BackgroundTasks()

    @property
    def has_caught_up(self) -> bool:
        """Whether the holder has told all that it kept: the saved state, the screen and the output since."""
        return self._ready.is_set()

    @property
    def is_current(self) -> bool:
        """Whether the screen is known to be what the agent has drawn."""
        return self.has_caught_up and not self._redrawing

    async def connect(self, socket_path: str) -> None:
        """Catch up with the holder or, if it has gone, with what it left behind."""
        with suppress(OSError):
            await self.link.connect(socket_path)
            self.connected = True
            # A holder that is merely stopped or slow still has its agent, and will answer later.
            await within(self._ready.wait(), _CONNECT_TIMEOUT)
        if not self.connected and not self.pid:
            for frame in wire.unpack(bytearray(files.read(self._last_screen_path))):
                self._on_frame(*frame)
        self.exited = self.exited or not self.connected

    async def close(self) -> None:
        """Let go of the holder. The screen can still be read."""
        if self.let_go:
            return
        self.let_go = True
        if self.connected and not self.exited:
            self._save_last_screen()
            self._send_snapshot()
        await self.link.close()
        for viewer in self._viewers:
            viewer.end()
        await asyncio.gather(*(viewer.closed() for viewer in self._viewers))
        await self._tasks.close()

    def type(self, data: bytes, size: tuple[int, int] | None = None) -> None:
        are_keys = self.person.note(data)
        if are_keys and size:
            self.resize(*size)
        self.save()
        self.link.send(wire.KEYS, are_keys, data)
        if are_keys and self.observer:
            self.observer.on_keys()

    def encode(self, keys: Sequence[str]) -> bytes:
        """What the person's terminal would send for these keys, in the modes that the agent has set."""
        return encode_keys(keys, self.screen.mode(APPLICATION_CURSOR))

    async def type_if_unchanged(self, operation: int, blob: bytes = b"") -> bool:
        """False if the holder refused, because the agent has printed something not yet on the screen here."""
        accepted, _ = await self.link.request(operation, self.offset, blob)
        return bool(accepted)

    def resize(self, cols: int, rows: int, by: Viewer | None = None) -> None:
        size = sane_size(cols, rows)
        if size != self.screen.size and not self.exited:
            now = time.monotonic()
            self._left_at = {each: at for each, at in self._left_at.items() if now < at + _UNNOTICED}
            self._left_at[self.screen.size] = now
            self.screen.resize(*size)
            self.link.send(wire.RESIZE, 0, wire.SIZE.pack(*size))
            # The size in between has cut the picture here, and the agent would draw only what it changes.
            if size in self._left_at and self.screen.mode(ALTERNATE_SCREEN):
                self._redraw_soon()
            self._plan_snapshot()  # older output would be replayed at the wrong size
            for viewer in self._viewers:
                if viewer is not by:  # the window of `by` has rearranged itself
                    viewer.redraw()

    def dump(self, scrollback: bool, window: tuple[int, int]) -> bytes:
        if window == ANY_SIZE:
            return b"\x1b[8;%d;%dt" % self.screen.size[::-1] + self.screen.dump(scrollback)
        return self.screen.dump_within(sane_size(*window), scrollback)

    def save(self) -> None:
        """Send `saved` to the holder, but not before its own copy has come, which this would replace."""
        if self.has_caught_up:
            self.saved.draft = self.person.draft
            self.link.send(wire.SAVED_STATE, 0, msgspec.json.encode(self.saved))

    def attach(
        self, size: tuple[int, int], read_only: bool, title: str, send: Callable[[bytes], Awaitable[None]]
    ) -> Viewer:
        viewer = Viewer(self, size, read_only, title, send)
        if self.exited or self.let_go:
            viewer.end()
        self._viewers.append(viewer)
        self._tasks.spawn(self._serve(viewer), "viewer")
        return viewer

    def retitle(self, title: str) -> None:
        for viewer in self._viewers:
            viewer.title = title
            viewer.show(stream.window_title(self.screen.view().title))

    async def _serve(self, viewer: Viewer) -> None:
        try:
            await viewer.run()
        finally:
            self._viewers.remove(viewer)
            self._fit_those_left()

    def _fit_those_left(self) -> None:
        """Resize for the remaining viewers, so that a window that has gone doesn't cramp the agent."""
        self.saved.own_size = self.saved.own_size or self.screen.size
        sizes = [sane_size(*viewer.size) for viewer in self._viewers if not viewer.read_only]
        if self.screen.size not in sizes and not self.let_go:
            self.resize(*(sizes[-1] if sizes else self.saved.own_size))

    def _on_frame(self, operation: int, number: int, blob: bytes) -> None:
        match operation:
            case wire.OUTPUT:
                self._on_output(number, blob)
                return
            case wire.HELLO:
                self.pid, self.holder_pid, cols, rows = wire.GREETING.unpack_from(blob)
                self.open_submission = blob[wire.GREETING.size :].decode()
                self.screen.resize(cols, rows)
            case wire.SAVED_STATE if blob:
                self._take_saved(msgspec.json.decode(blob, type=SavedState))
            case wire.SNAPSHOT:
                self.screen.feed(blob)
                self.offset = self._snapshot_offset = number
            case wire.PROGRESS:
                self.progress = number
            case wire.READY:
                self.quiet_since = time.monotonic() - number / 1000
                self._answers_queries = True
                self._ready.set()
                self._fit_those_left()
                if self.observer:
                    self.observer.on_caught_up()
            case wire.EXIT:
                self.exit_code = number
                self._on_exit()
        if self.observer:
            self.observer.on_holder_news()

    def _take_saved(self, kept: SavedState) -> None:
        """Take the holder's copy. If it was slow to come, a report or a person's keys may be newer."""
        kept.reported = self.saved.reported or kept.reported
        self.saved = kept
        self.person.draft += kept.draft

    def _on_output(self, offset: int, output: bytes) -> None:
        if offset != self.offset:
            self._bridge_gap()
        self.offset = offset + len(output)
        whole = self._splitter.feed(output)
        if self._viewers and (shown := stream.without_queries(whole)):
            for viewer in self._viewers:
                viewer.show(shown)
        answers = self.screen.feed(output)
        if answers and self._answers_queries:
            self.link.send(wire.ANSWER, 0, answers)
        if self.offset - self._snapshot_offset > _SNAPSHOT_AFTER_BYTES:
            self._plan_snapshot()
        if output and self.observer:
            self.observer.on_output()

    def _bridge_gap(self) -> None:
        # CAN ends a sequence that the gap cut, and the old picture must not pass for the present one.
        self.screen.feed(b"\x18\x1b[0m\x1b[H\x1b[2J")
        self._splitter = stream.Splitter()
        for viewer in self._viewers:
            viewer.redraw()
        self._redraw_soon()

    def _redraw_soon(self) -> None:
        if not self._redrawing and not self.let_go:
            self._redrawing = True
            self._tasks.spawn(self._force_redraw(), "redraw")

    async def _force_redraw(self) -> None:
        """Programs redraw on a change of size, not on the signal alone."""
        if self.observer:
            self.observer.on_holder_news()
        noticed = _UNNOTICED if self.screen.mode(ALTERNATE_SCREEN) else _REDRAW_STEP
        for narrower, pause in ((1, noticed), (0, _REDRAW_STEP)):
            cols, rows = self.screen.size
            self.link.send(wire.RESIZE, 0, wire.SIZE.pack(cols - narrower, rows))
            await asyncio.sleep(pause)
        self._redrawing = False
        if self.observer:
            self.observer.on_holder_news()

    def _plan_snapshot(self) -> None:
        if not self._snapshot_due and not self.let_go:
            self._snapshot_due = True
            self._tasks.spawn(self._snapshot_soon(), "snapshot")

    async def _snapshot_soon(self) -> None:
        await asyncio.sleep(_SNAPSHOT_DELAY)
        self._snapshot_due = False
        self._send_snapshot()

    def _send_snapshot(self) -> None:
        # The snapshot covers the output before any unfinished sequence, which is then replayed whole.
        self._snapshot_offset = self.offset - self._splitter.held
        self.link.send(wire.SNAPSHOT, self._snapshot_offset, self.screen.dump(scrollback=True))

    def _plan_packing(self) -> None:
        if not self._packing_due and not self.let_go:
            self._packing_due = True
            self._tasks.spawn(self._pack_when_quiet(), "packing")

    async def _pack_when_quiet(self) -> None:
        seen = None
        while seen != self.offset:
            seen = self.offset
            await asyncio.sleep(_PACK_AFTER)
        self._packing_due = False
        self.screen.pack()

    def _on_lost(self) -> None:
        self.connected = False
        self._ready.set()
        if not self.exited and not self.let_go and self.pid:
            log.warning("The holder of process %d has gone without a word", self.pid)
            self._save_last_screen()
        if not self.let_go:
            self._on_exit()
        if self.observer:
            self.observer.on_holder_news()

    def _on_exit(self) -> None:
        self.exited = True
        for viewer in self._viewers:
            viewer.end()

    @property
    def _last_screen_path(self) -> str:
        return os.path.join(self.folder, files.LAST_SCREEN)

    def _save_last_screen(self) -> None:
        """Write the last screen to disk, which a holder that is killed can't do itself."""
        greeting = wire.GREETING.pack(self.pid, self.holder_pid, *self.screen.size)
        frames = wire.pack(wire.HELLO, wire.VERSION, greeting)
        frames += wire.pack(wire.SNAPSHOT, self.offset, self.screen.dump(scrollback=True))
        try:
            files.replace(self._last_screen_path, frames)
        except OSError as error:
            log.warning("The last screen of process %d was not saved: %s", self.pid, error)
