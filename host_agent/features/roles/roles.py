"""Roles: within a Task, each has one holder. Every host orders the same claims the same way."""

from typing import ClassVar

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.registry import OwnCardChanged
from host_agent.base.clock import now
from host_agent.link.account import HERE
from host_agent.link.feed_reader import FeedCaughtUp
from host_agent.link.parts import LinkParts
from host_agent.link.tables import Row, Tables
from host_agent.mail.sending.mailer import Mailer
from shared import limits
from shared.errors import LongwireError
from shared.names import Id, Millis, Name, check_name
from shared.status import MessageKind


class Claim(Row, frozen=True, kw_only=True):
    role: Name
    task: Name
    agent: Id
    claimed_at: Millis

    is_passed_on: ClassVar[bool] = False


class Roles:
    def __init__(self, tables: Tables, directory: Directory, mailer: Mailer, network: LinkParts) -> None:
        self._claims = tables.table("role", Claim)
        self._directory = directory
        self._mailer = mailer
        self._account = network.account
        self._database = network.database
        self._claims.listen(lambda _: self._give_way())
        network.events.listen_and_write(OwnCardChanged, lambda _: self._give_way())
        network.events.listen_and_write(FeedCaughtUp, lambda _: self._give_way())

    def holders(self) -> dict[tuple[str, str], tuple[Claim, Card]]:
        """By Task and role. The earliest claim wins, and then the lowest agent id."""
        found: dict[tuple[str, str], tuple[Claim, Card]] = {}
        for claim in sorted(self._claims, key=lambda claim: (claim.claimed_at, claim.agent)):
            card = self._directory.get(claim.host, claim.agent)
            if card and not card.stopped:
                found.setdefault((claim.task, claim.role), (claim, card))
        return found

    def by_holder(self) -> dict[str, list[str]]:
        roles: dict[str, list[str]] = {}
        for claim, card in self.holders().values():
            roles.setdefault(card.id, []).append(claim.role)
        return roles

    def claim(self, card: Card, role: str) -> None:
        holder = self.holders().get((card.task, check_name(role, "a role")))
        if holder is None:
            if sum(claim.agent == card.id for claim in self._claims.own()) >= limits.MAX_ROLES:
                raise LongwireError(
                    "too_many", f"An agent holds up to {limits.MAX_ROLES} roles. Release one first."
                )
            id = f"{card.task}:{role}"
            self._claims.put(Claim(id=id, role=role, task=card.task, agent=card.id, claimed_at=now()))
        self.check_holds(card, role)

    def check_holds(self, card: Card, role: str) -> None:
        holder = self.holders().get((card.task, role))
        if holder is None or holder[1].id != card.id:
            who = self._describe(holder[1]) if holder else "Another agent"
            raise LongwireError("role_taken", f"{who} holds the role {role}. Ask it to release that.")

    def release(self, claim: Claim) -> None:
        self._claims.remove(claim.id)

    def _give_way(self) -> None:
        for claim in self._claims.own():
            card = self._directory.get(HERE, claim.agent)
            holder = self.holders().get((claim.task, claim.role))
            if not self._claims.get(claim.id) or (holder and holder[0] == claim):
                continue
            with self._database.transaction():
                self._claims.remove(claim.id)
                if holder and card and card.inbox and not card.stopped:
                    text = f"You lost the role {claim.role}: {self._describe(holder[1])} claimed it first."
                    self._mailer.send(LONGWIRE, Party.of(card), MessageKind.NOTICE, text.encode())

    def _describe(self, card: Card) -> str:
        return self._account.qualify(card.label, card.host)
