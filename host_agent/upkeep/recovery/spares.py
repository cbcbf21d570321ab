"""Second copies, outside the database, of the two things that a host can't safely do without.

Without its latest roster it might trust a revoked host again. Without an agent's record, that agent would go
on running where no command could reach it.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from host_agent.agents.card import Card, Setup
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.base.home import Home, write_private
from host_agent.link.account import Account, Enrollment, RosterChanged
from host_agent.link.parts import LinkParts
from host_agent.link.relay_link import LinkChanged
from shared.codec import Malformed, decode, encode
from shared.roster import Roster
from shared.status import AgentStatus

log = logging.getLogger(__name__)

_AGENT_FILE = "agent.json"


class SpareAccount(Struct, frozen=True):
    version: Literal[1]
    host: str
    enrollment: Enrollment | None
    roster: list[bytes]
    denied: list[str]

    @classmethod
    def of(cls, account: Account) -> "SpareAccount":
        entries, denied = list(account.roster.entries), sorted(account.denied)
        return cls(1, account.keys.host_id, account.enrollment, entries, denied)

    def shut_out(self) -> set[str]:
        roster = Roster(self.roster)
        return {*self.denied, *(host for host in roster.members if not roster.is_active(host))}


class SpareAgent(Struct, frozen=True):
    version: Literal[1]
    card: Card
    setup: Setup


class Spares:
    """Keeps the copies up to date. A file is written only when something that lasts has changed."""

    def __init__(self, home: Home, network: LinkParts, registry: Registry) -> None:
        self._home = home
        self._account = network.account
        self._registry = registry
        self._written: dict[str, Struct] = {
            _agent_path(home, each.card.id): each for each in read_agents(home)
        }
        if account := read_account(home):
            self._written[home.spare_account] = account
        for topic in (RosterChanged, LinkChanged):
            network.events.listen(topic, lambda _: self._save_account())
        network.events.listen(OwnCardChanged, lambda event: self._save_agent(event.agent))

    def catch_up(self) -> None:
        self._save_account()
        for card in self._registry.cards():
            self._save_agent(card.id)

    def _save_account(self) -> None:
        self._write(self._home.spare_account, SpareAccount.of(self._account))

    def _save_agent(self, agent: str) -> None:
        path = _agent_path(self._home, agent)
        if (card := self._registry.get(agent)) is None:
            self._written.pop(path, None)
            return
        status = card.status if card.status is AgentStatus.EXITED else AgentStatus.IDLE
        lasting = replace(
            card, status=status, dialog=None, hold=None, turns=0, cut_turn=None, steps=0, waits_for=None
        )
        lasting = replace(lasting, ending=None, last_failure=None, stall=None, mode_in_force=None)
        self._write(path, SpareAgent(1, lasting, self._registry.setup(agent)))

    def _write(self, path: str, spare: Struct) -> None:
        if self._written.get(path) == spare:
            return
        try:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            write_private(path, encode(spare))
            self._written[path] = spare
        except OSError as error:
            log.warning("can't write %s for now: %s", path, error.strerror)
            self._written.pop(path, None)
            with suppress(OSError):
                os.unlink(path)  # an old copy must not pass for the latest


def read_account(home: Home) -> SpareAccount | None:
    try:
        spare = decode(Path(home.spare_account).read_bytes(), SpareAccount)
        Roster(spare.roster)
    except (OSError, Malformed):
        return None
    return spare


def read_agents(home: Home) -> Iterator[SpareAgent]:
    for path in Path(home.path("agents")).glob(f"*/{_AGENT_FILE}"):
        with suppress(OSError, Malformed):
            yield decode(path.read_bytes(), SpareAgent)


def _agent_path(home: Home, agent: str) -> str:
    return os.path.join(home.agent_folder(agent), _AGENT_FILE)
