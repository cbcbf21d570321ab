"""Which agents a caller can reach: its scope, and what each host lets the others do."""

import asyncio
from typing import Literal

from host_agent.access.party import Party
from host_agent.agents.card import CHAT, EXTERNAL, Card
from host_agent.agents.directory import Directory
from host_agent.base.settings import HostAccess, SettingsFile
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import user_of
from host_agent.link.tables import Row, Tables
from shared.errors import LongwireError

Ability = Literal["read", "control"]
_TERMS = "access"


class Terms(Row, frozen=True, kw_only=True):
    """A host's `hosts` setting. Only listings rely on this copy: each host enforces its own."""

    access: dict[str, HostAccess]


class Reach:
    def __init__(
        self, directory: Directory, tables: Tables, account: Account, settings: SettingsFile
    ) -> None:
        self._directory = directory
        self._terms = tables.table("terms", Terms)
        self._account = account
        self._settings = settings

    async def publish_terms(self) -> None:
        while True:
            self._terms.put(Terms(id=_TERMS, access=self._settings.current.hosts))
            await asyncio.sleep(10)

    def card_of(self, caller: Party) -> Card | None:
        """None for a person."""
        card = self._directory.get(caller.host, caller.id)
        if card is None and not caller.is_person:
            raise LongwireError("not_allowed", "This host hasn't heard of the calling agent yet. Try again.")
        return card

    def out_of_scope(self, own: Card | None, task: str, workspace: str) -> str | None:
        """Why an agent can't reach into a Task, if it can't."""
        if own is None or task == own.task:
            return None
        if own.scope == "task" or (own.scope == "workspace" and workspace != own.workspace):
            return (
                f"the Task {task} is outside your scope ({own.scope}); a person can widen it with `configure`"
            )
        if workspace != own.workspace and not self._settings.current.agents.other_workspaces:
            return "this host's `agents.other_workspaces` setting keeps agents within their workspace"
        return None

    def obstacle(self, own: Card | None, card: Card) -> str | None:
        """A parent and its child always reach each other, or neither could ask about the job."""
        if own and (own.id in card.ancestors or card.id == own.parent):
            return None
        return self.out_of_scope(own, card.task, card.workspace)

    def is_listed(self, own: Card | None, card: Card) -> bool:
        is_hidden = own and card.hidden and own.id not in (card.id, *card.ancestors)
        return not is_hidden and self.obstacle(own, card) is None

    def lets(self, host: str, ability: Ability) -> bool:
        """Whether this host lets another do that here. It lets another account's do nothing."""
        if user_of(host):
            return False
        return host == HERE or self._grants(self._settings.current.hosts, host, ability)

    def is_let(self, host: str, ability: Ability) -> bool:
        """Whether another host lets this one do that there, as far as is known."""
        terms = self._terms.get(_TERMS, host)
        return host == HERE or self._grants(terms.access if terms else {}, HERE, ability)

    def why_not(self, card: Card) -> dict[str, str]:
        """For an agent that the caller can refer to: what stands in the way of the other two abilities."""
        if user := user_of(card.host):
            abilities = ["message"] if card.interface == CHAT else ["read", "message"]
            return dict.fromkeys(abilities, f"it is {user}'s")
        host = self._account.name_of(card.host)
        state = "online" if card.host == HERE else self._account.state_of(card.host)
        unreadable = {
            f"{host} is {state}": state == "revoked" or (state == "offline" and card.interface != CHAT),
            f"{host} doesn't let this host read": not self.is_let(card.host, "read"),
            "it joined by itself, so Longwire has neither its screen nor its history": card.interface
            == EXTERNAL,
        }
        deaf = {
            f"{host} is revoked": state == "revoked",
            f"{host} doesn't let this host send": not self.is_let(card.host, "control"),
            "it has no inbox": not card.inbox,
            "it has been stopped": card.stopped,
        }
        first = {
            name: next((why for why, holds in reasons.items() if holds), None)
            for name, reasons in (("read", unreadable), ("message", deaf))
        }
        return {name: why for name, why in first.items() if why}

    def _grants(self, access: dict[str, HostAccess], host: str, ability: Ability) -> bool:
        """A new name sheds no limit that was set for an earlier one."""
        given = [access[name] for name in self._account.former_names(host) if name in access]
        given.append(access.get(self._account.name_of(host), access.get("*", "control")))
        return all(each in (ability, "control") for each in given)
