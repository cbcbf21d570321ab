"""The `hosts` setting: what this host lets each other one do, and what the others let it do."""

import time
from collections.abc import Callable
from typing import Literal, get_args

from msgspec import Struct

from host_agent.base.settings import HostAccess, SettingsFile
from host_agent.link.account import HERE, RosterChanged
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.store.arrears import Arrears
from host_agent.store.events import Event
from shared.roster import Member, Roster

Ability = Literal["read", "control"]
_LEVELS: tuple[HostAccess, ...] = get_args(HostAccess)  # narrowest first
_SAVING = 1.0  # seconds for which a blank file may only be half-way through being saved


class AccessChanged(Event, frozen=True):
    """Some host's `hosts` setting has changed, or the roster that it is read by."""


class Setting(Struct, frozen=True):
    """One host's."""

    access: dict[str, HostAccess] = {}
    # For each host that it limits: how many had joined the account when that began.
    since: dict[str, int] = {}

    def level_of(self, host: str, owner: str, roster: Roster) -> HostAccess:
        """A host chooses its own name and its guests' names, so no name gets it out of a limit."""
        if host == owner or not self.access:
            return "control"
        if host in self.access:
            return self.access[host]
        if (member := roster.members.get(host)) is None:
            return self._by_name("*")
        levels = [self._by_name(member.name)]
        levels += [self.access[name] for name in _earlier_names(member, roster) if name in self.access]
        if member.name not in self.access or _is_second_hand(member, roster):
            levels += map(self._by_name, member.former_names)
            inviter, place = member.invited_by, list(roster.members).index(host)
            if inviter and inviter in self.since and place >= self.since[inviter]:
                levels.append(self.level_of(inviter, owner, roster))
        return min(levels, key=_LEVELS.index)

    def _by_name(self, name: str) -> HostAccess:
        return self.access.get(name, self.access.get("*", "control"))


class Terms:
    def __init__(self, settings: SettingsFile, network: LinkParts) -> None:
        self._settings = settings
        self._account = network.account
        self._database = network.database
        self._events = network.events
        self._since = network.database.get("limited_since", dict[str, int]) or {}
        self._access = settings.current.hosts
        self._blank_since: float | None = None
        self._joined = len(self._account.roster.members)  # at the last review
        self._reviewed: tuple[Setting, dict[str, Setting]] | None = None
        self._arrears = Arrears("a change of the `hosts` setting")
        self.theirs: dict[str, Setting] = {}  # by host, as last heard. It is replaced, and never changed
        network.events.listen_and_write(RosterChanged, lambda _: self._arrears.write(self._take_up))

    @property
    def own(self) -> Setting:
        """A key that was handed out can't be taken back, so a blank file lifts no limit at once."""
        access = self._settings.current.hosts
        self._blank_since = (self._blank_since or time.monotonic()) if self._settings.is_blank else None
        if self._blank_since is None or time.monotonic() - self._blank_since > _SAVING:
            self._access = access
        return Setting(self._access, self._since)

    def given(self, host: str) -> HostAccess:
        """What this host lets another do here. It lets another account's do nothing."""
        if host == HERE:
            return "control"
        return "none" if user_of(host) else self._level(self.own, HERE, host)

    def got(self, host: str) -> HostAccess:
        """What another host lets this one do there, as far as is known."""
        return self._level(self.theirs.get(host, Setting()), host, HERE)

    def lets(self, host: str, ability: Ability) -> bool:
        return self.given(host) in (ability, "control")

    def is_let(self, host: str, ability: Ability) -> bool:
        return self.got(host) in (ability, "control")

    def refusing(self, ability: Ability) -> list[str]:
        """The names of the hosts that don't let this one do that."""
        hosts = (host for host in self._account.peers() if not self.is_let(host, ability))
        return list(map(self._account.name_of, hosts))

    def objectors(self, host: str, ability: Ability) -> set[str]:
        """The hosts that may control this one, and that don't let `host` do that."""
        return {
            other
            for other, setting in self.theirs.items()
            if self._level(setting, other, host) not in (ability, "control")
            and not self._account.is_revoked(other)
            and self.lets(other, "control")
        }

    def listen(self, listener: Callable[[], None]) -> None:
        self._events.listen_and_write(AccessChanged, lambda _: listener())

    def review(self) -> None:
        """Tell the listeners if any host's setting has changed. It costs one look at the file's date."""
        if self._reviewed != (self.own, self.theirs):
            self._arrears.write(self._take_up)

    def _take_up(self) -> None:
        before = self._since
        while self._since != (since := self._limited_since()):  # a limit passes on to guests of guests
            self._since = since
        with self._database.transaction():
            if self._since != before:
                self._database.put("limited_since", self._since)
            self._events.publish(AccessChanged())
            self._joined = len(self._account.roster.members)
            self._reviewed = (self.own, self.theirs)

    def _limited_since(self) -> dict[str, int]:
        limited = (host for host in self._account.roster.members if not self.lets(host, "control"))
        return {host: self._since.get(host, self._joined) for host in limited}

    def _level(self, setting: Setting, owner: str, host: str) -> HostAccess:
        me = self._account.keys.host_id
        return setting.level_of(
            me if host == HERE else host, me if owner == HERE else owner, self._account.roster
        )


def _earlier_names(member: Member, roster: Roster) -> set[str]:
    """Also those of the revoked hosts whose name it has taken."""
    names = {member.name, *member.former_names}
    for other in reversed(roster.members.values()):
        if other.revoked_in and other.name in names:
            names.update(other.former_names)
    return names


def _is_second_hand(member: Member, roster: Roster) -> bool:
    """Whether a setting for its name may have been meant for another host."""
    others = (other for other in roster.members.values() if other.id != member.id)
    return member.name in roster.members or any(
        member.name in (other.name, *other.former_names) for other in others
    )
