"""The artifacts that a message names, as `#name` or as its attachments."""

import re
import unicodedata
from itertools import starmap

from host_agent.access.party import Party
from host_agent.base.enclosures import enclosed
from host_agent.features.artifacts.names import as_word
from host_agent.features.artifacts.records import Artifact, id_of
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from shared import limits

# Many scripts put no space between words, so only an ASCII word runs into a name.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_&/#])#", r"(?![A-Za-z0-9_-]|\.[A-Za-z0-9_])"
_INITIAL = re.compile(r"#([^ #])")  # the first letter of what may be a name, but not a Markdown heading
_RECENT = 500  # an agent may read the attachments of this many messages, even outside its scope


class Mentions:
    def __init__(self, store: ArtifactStore, ledger: Ledger) -> None:
        self._store = store
        self._ledger = ledger

    def of(self, message: Message) -> list[tuple[str, str]]:
        """The Task and the name of each. An attachment's row may not have come yet."""
        body = self._start(message)
        if not (initials := set(_INITIAL.findall(body))):
            return []
        tasks = {name: task for task, name in enclosed(body)}
        rows = (row for row in self._store.all() if row.task == message.task)
        names = {name for row in rows for name in (row.name, row.key) if name[0] in initials}
        if known := [name for name in names if f"#{name}" in body]:
            longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
            for name in re.findall(f"{_BEFORE}({longest_first}){_AFTER}", body):
                tasks.setdefault(name, message.task)
        return [(task, name) for name, task in tasks.items()][: limits.MAX_ATTACHMENTS]

    def was_sent_to(self, receiver: Party, artifact: Artifact) -> bool:
        """Whether its publisher attached it to a message, which lets the receiver read it."""
        return any(
            message.sender.address == artifact.editor.address
            and artifact.id in starmap(id_of, enclosed(self._start(message)))
            for message in self._ledger.latest_for(receiver.address, _RECENT)
        )

    def remark(self, message: Message) -> str | None:
        if not (named := self.of(message)):
            return None
        commands = ", ".join(
            f"`longwire artifact get {as_word(name)} --task {task}`" for task, name in named[:3]
        )
        more = " and so on" if len(named) > 3 else ""
        return f"To get its files, use {commands}{more}; `artifact show` reads one that is text."

    def _start(self, message: Message) -> str:
        start = self._ledger.start_of_body(message.id, limits.SEARCHED_BODY)
        return unicodedata.normalize("NFC", start.decode(errors="replace"))
