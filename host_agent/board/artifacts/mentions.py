"""The artifacts that a message names, as `#name` or as its attachments."""

import re

from host_agent.access.party import Party
from host_agent.base.enclosures import NAME, enclosed
from host_agent.board.artifacts.output import Output
from host_agent.board.artifacts.records import Artifact
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from shared import limits

_REFERENCE = re.compile(rf"(?<![\w&/#])#({NAME})(?![\w-]|\.\w)")
_RECENT = 500  # messages whose attachments reach beyond their receiver's scope


class Mentions:
    def __init__(self, output: Output, ledger: Ledger) -> None:
        self._output = output
        self._ledger = ledger

    def of(self, message: Message) -> list[tuple[str, str]]:
        """The Task and the name of each. An attachment's row may not have come yet."""
        body = self._start(message)
        if "#" not in body:
            return []
        tasks = {name: task for task, name in enclosed(body)}
        if names := [name for name in _REFERENCE.findall(body) if name not in tasks]:
            known = {row.name for row in self._output.all() if row.task == message.task}
            tasks |= {name: message.task for name in names if name in known}
        return [(task, name) for name, task in tasks.items()][: limits.MAX_ATTACHMENTS]

    def was_sent_to(self, receiver: Party, artifact: Artifact) -> bool:
        """By its own publisher, who may hand it to anyone that it can message."""
        return any(
            message.sender.address == artifact.editor.address
            and (artifact.task, artifact.name) in enclosed(self._start(message))
            for message in self._ledger.latest_for(receiver.address, _RECENT)
        )

    def remark(self, message: Message) -> str | None:
        if not (named := self.of(message)):
            return None
        commands = ", ".join(f"`longwire artifact get {name} --task {task}`" for task, name in named[:3])
        more = " and so on" if len(named) > 3 else ""
        return f"To get its files, use {commands}{more}; `artifact show` reads one that is text."

    def _start(self, message: Message) -> str:
        return self._ledger.start_of_body(message.id, limits.SEARCHED_BODY).decode(errors="replace")
