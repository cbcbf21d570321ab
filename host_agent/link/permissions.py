"""The `hosts` setting: what this host lets each other one do, and what the others let it do."""

import asyncio
import time
from functools import partial
from typing import Literal, get_args

from msgspec import Struct

from host_agent.base.settings import HostAccess, SettingsFile
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import user_of
from host_agent.store.database import Database
from host_agent.store.events import Event, EventLog
from host_agent.store.follow_ups import FollowUp, FollowUps
from shared.roster import Member, Roster

Ability = Literal["read", "control"]
_LEVELS: tuple[HostAccess, ...] = get_args(HostAccess)  # narrowest first
_SINCE = "limited_since"
_LOOK_EVERY = 2.0  # seconds between looks at the settings' file, when no command causes one
_SAVING = 1.0  # seconds for which a blank file may only be half-way through being saved

APPLY_PERMISSIONS = FollowUp("apply_permissions", type(None), "apply the `hosts` setting to a new roster")


class AccessChanged(Event, frozen=True):
    """Some host's `hosts` setting has changed, or the roster that it is read by."""


class HostsSetting(Struct, frozen=True):
    """One host's `hosts` setting."""

    access: dict[str, HostAccess] = {}
    # For each limited host, how many hosts had joined when its limit began. Later guests share the limit.
    since: dict[str, int] = {}
    reads_excerpts: bool = True  # 0.1.0 does not

    def level_of(self, host: str, owner: str, roster: Roster) -> HostAccess:
        """What `owner` lets `host` do. Hosts pick their own and guests' names, so none lifts a limit."""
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


_Settings = tuple[HostsSetting, dict[str, HostsSetting]]  # this host's, and the others'


class HostPermissions:
    def __init__(
        self,
        settings: SettingsFile,
        account: Account,
        database: Database,
        events: EventLog,
        follow_ups: FollowUps,
    ) -> None:
        self._settings = settings
        self._account = account
        self._database = database
        self._events = events
        self._follow_ups = follow_ups
        self._since = database.get(_SINCE, dict[str, int]) or {}
        self._access = settings.current.hosts
        self._blank_since: float | None = None
        self._joined = len(account.roster.members)  # at the last review
        self._reviewed: _Settings | None = None
        self._theirs: dict[str, HostsSetting] = {}  # by host, as last heard

    @property
    def own(self) -> HostsSetting:
        """This host's setting. A briefly blank file lifts no limit, as a feed's key can't be taken back."""
        access = self._settings.current.hosts
        self._blank_since = (self._blank_since or time.monotonic()) if self._settings.is_blank else None
        if self._blank_since is None or time.monotonic() - self._blank_since > _SAVING:
            self._access = access
        return HostsSetting(self._access, self._since)

    def given(self, host: str) -> HostAccess:
        """What this host lets another do here. A host of another account may do nothing."""
        if host == HERE:
            return "control"
        return "none" if user_of(host) else self._level(self.own, HERE, host)

    def got(self, host: str) -> HostAccess:
        """What another host lets this one do there, as far as is known."""
        return self._level(self._theirs.get(host, HostsSetting()), host, HERE)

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
            for other, setting in self._theirs.items()
            if self._level(setting, other, host) not in (ability, "control")
            and not self._account.is_revoked(other)
            and self.lets(other, "control")
        }

    def reads_excerpts(self, host: str) -> bool:
        return self._theirs.get(host, HostsSetting()).reads_excerpts

    def hear(self, theirs: dict[str, HostsSetting]) -> None:
        """Take the other hosts' settings, as they have published them."""
        self._database.on_rollback(partial(setattr, self, "_theirs", self._theirs))
        self._theirs = theirs

    def review(self) -> bool:
        """Act on any change of a setting, for one look at the file's date. False if the disk is too full."""
        if self._reviewed == (self.own, self._theirs):
            return True
        self._follow_ups.write_from_memory("a change of the `hosts` setting", self.apply)
        return self._reviewed == (self.own, self._theirs)

    async def keep_reviewing(self) -> None:
        while True:
            self.review()
            await asyncio.sleep(_LOOK_EVERY)

    def apply(self) -> None:
        """Work out whom the settings limit under the present roster, and publish `AccessChanged`."""
        while self._since != (since := self._limited_since()):  # a limit passes on to guests of guests
            self._since = since
        with self._database.transaction():
            if self._since != (self._database.get(_SINCE, dict[str, int]) or {}):
                self._database.put(_SINCE, self._since)
            self._database.on_rollback(partial(self._set_reviewed, self._joined, self._reviewed))
            self._set_reviewed(len(self._account.roster.members), (self.own, self._theirs))
            self._events.publish(AccessChanged())

    def _set_reviewed(self, joined: int, reviewed: _Settings | None) -> None:
        self._joined, self._reviewed = joined, reviewed

    def _limited_since(self) -> dict[str, int]:
        limited = (host for host in self._account.roster.members if not self.lets(host, "control"))
        return {host: self._since.get(host, self._joined) for host in limited}

    def _level(self, setting: HostsSetting, owner: str, host: str) -> HostAccess:
        me = self._account.keys.host_id
        return setting.level_of(
            me if host == HERE else host, me if owner == HERE else owner, self._account.roster
        )


def _earlier_names(member: Member, roster: Roster) -> set[str]:
    """A host's names, with the former names of any revoked host whose name it has taken."""
    names = {member.name, *member.former_names}
    for other in reversed(roster.members.values()):
        if other.revoked_in and other.name in names:
            names.update(other.former_names)
    return names


def _is_second_hand(member: Member, roster: Roster) -> bool:
    """Whether a setting for this host's name may have been meant for another host."""
    others = (other for other in roster.members.values() if other.id != member.id)
    return member.name in roster.members or any(
        member.name in (other.name, *other.former_names) for other in others
    )
