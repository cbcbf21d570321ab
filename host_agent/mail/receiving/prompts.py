"""Fitting waiting messages into one prompt, with a file for any body that is too long."""

import asyncio
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from host_agent.agents.driver import Capacity
from host_agent.kind_support.kind import Kind
from host_agent.link.account import Account
from host_agent.mail.ledger import Ledger
from host_agent.mail.long_bodies import PIECE
from host_agent.mail.message import Message
from host_agent.mail.receiving.framing import Excerpt, frame
from shared import limits

_EXCERPT = 1000


class PromptComposer:
    def __init__(self, ledger: Ledger, account: Account, bodies_folder: Callable[[str], str]) -> None:
        self._ledger = ledger
        self._account = account
        self._bodies_folder = bodies_folder
        self._remarks: list[Callable[[Message], str | None]] = []
        self._spilled_ahead: set[str] = set()

    def add_remark(self, remark: Callable[[Message], str | None]) -> None:
        """For the wiring: `remark` may give a sentence that the agent reads after a message."""
        self._remarks.append(remark)

    def compose(
        self, waiting: Iterable[Message], kind: Kind, capacity: Capacity
    ) -> tuple[list[Message], str]:
        """The leading messages that fit into one prompt, at least one, and that prompt's text."""
        if capacity.channel:
            kind = replace(kind, defuse=tuple(each for each in kind.defuse if not each.only_typed))
        room = min(capacity.max_bytes or limits.MAX_PROMPT, limits.MAX_PROMPT)
        taken: list[Message] = []
        frames: list[str] = []
        size = 0
        for message in waiting:
            if taken and (message.alone or taken[0].alone):
                break
            text = self._frame(message, kind, capacity.multiline, room)
            size += len(text.encode()) + 2
            if frames and size > room:
                break
            taken.append(message)
            frames.append(text)
        return taken, ("\n\n" if capacity.multiline else "").join(frames)

    def is_slow(self, message: Message) -> bool:
        """Whether writing its file in `compose` would hold up the daemon."""
        return message.size > PIECE and message.id not in self._spilled_ahead

    async def spill_ahead(self, message: Message) -> None:
        await asyncio.to_thread(_write, self._path(message), self._ledger.body(message.id))
        self._spilled_ahead.add(message.id)

    def remove_file(self, message: Message) -> None:
        self._spilled_ahead.discard(message.id)
        with suppress(OSError):
            os.unlink(self._path(message))

    def _frame(self, message: Message, kind: Kind, multiline: bool, room: int) -> str:
        host = self._account.name_of(message.sender.host)
        remarks = [remark for make in self._remarks if (remark := make(message))]
        framed = partial(frame, message, sender_host=host, kind=kind, multiline=multiline, remarks=remarks)
        path, length = self._path(message), _EXCERPT
        if message.id in self._spilled_ahead:
            self._spilled_ahead.remove(message.id)
            body = self._ledger.start_of_body(message.id, length)
        else:
            body = self._ledger.body(message.id)
            if len(body) <= limits.MAX_TYPED_BODY:
                text = framed(body.decode(errors="replace"))
                if len(text.encode()) <= room:
                    return text
            _write(path, body)
        while True:
            text = framed(Excerpt(body[:length].decode(errors="ignore"), path))
            if len(text.encode()) <= room or not length:
                return text
            length //= 2

    def _path(self, message: Message) -> str:
        return os.path.join(self._bodies_folder(message.receiver.id), f"{message.id}.txt")


def _write(path: str, body: bytes) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(body)
