"""Which agents a caller can reach: its scope, and what each host lets the others do."""

from host_agent.access.party import Party
from host_agent.agents.card import CHAT, EXTERNAL, Card
from host_agent.agents.directory import Directory
from host_agent.base.enclosures import enclosed
from host_agent.base.settings import SettingsFile
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import user_of
from host_agent.link.permissions import HostPermissions
from shared import limits
from shared.errors import LongwireError, not_allowed


class Reach:
    def __init__(
        self, directory: Directory, permissions: HostPermissions, account: Account, settings: SettingsFile
    ) -> None:
        self._directory = directory
        self._permissions = permissions
        self._account = account
        self._settings = settings
        self.lets, self.is_let = permissions.lets, permissions.is_let

    def card_of(self, caller: Party) -> Card | None:
        """The calling agent's card, or None for a person. The methods below take that as `own`."""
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
        """Why the caller can't reach the agent, if so. A parent and its child always reach each other."""
        if own and (own.id in card.ancestors or card.id == own.parent):
            return None
        return self.out_of_scope(own, card.task, card.workspace)

    def is_listed(self, own: Card | None, card: Card) -> bool:
        is_hidden = own and card.hidden and own.id not in (card.id, *card.ancestors)
        return not is_hidden and self.obstacle(own, card) is None

    def check_can_call(self, caller: Party, host: str) -> None:
        """A host judges a call by the caller's card. So one that may not read ours gets an excerpt of it."""
        if caller.agent and not self.lets(host, "read"):
            if not self._permissions.reads_excerpts(host):
                raise LongwireError(
                    "unsupported",
                    f"{self._account.name_of(host)} runs an older Longwire, which takes an agent's calls "
                    "only if this host's `hosts` setting lets it read. Upgrade it.",
                )
            self._directory.introduce(caller.id, host)

    def check_can_fetch(self, receiver: Party, body: bytes) -> None:
        """A message must not arrive without the files that it names."""
        start = body[: limits.SEARCHED_BODY]
        if not self.lets(receiver.host, "read") and enclosed(start.decode(errors="replace")):
            raise not_allowed(
                f"This host's `hosts` setting doesn't let {self._account.name_of(receiver.host)} read, so it "
                "could not fetch the attachments. Put their text in the message."
            )

    def withheld(self, among: str | None = None) -> str | None:
        """A sentence that names the hosts which don't let this one read, or only the host `among`."""
        names = [name for name in self._permissions.refusing("read") if among in (None, name)]
        return f"The `hosts` setting on {', '.join(names)} doesn't let this host read." if names else None

    def why_not(self, card: Card) -> dict[str, str]:
        """Why the agent can't be read or messaged, for each of the two that it can't."""
        if user := user_of(card.host):
            abilities = ["message"] if card.interface == CHAT else ["read", "message"]
            return dict.fromkeys(abilities, f"it is {user}'s")
        host = self._account.name_of(card.host)
        state = "online" if card.host == HERE else self._account.state_of(card.host)
        is_external = card.interface == EXTERNAL
        unreadable = {
            f"{host} is {state}": state == "revoked" or (state == "offline" and card.interface != CHAT),
            f"{host} doesn't let this host read": not self.is_let(card.host, "read"),
            "it joined by itself, so Longwire has neither its screen nor its history": is_external,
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
