"""Finding out whether this home was put back from a snapshot, or runs twice.

The host stamps the relay with a new mark whenever it has done something that must not be done again. Each
mark is stored here first, so no crash leaves the relay with one that this database lacks. If a login meets
such a mark all the same, another copy has gone on from here. This one then treats its database as restored,
and takes the host's place only if the other shows no sign of life.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from host_agent.base import boot
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.link.account import HERE, Account
from host_agent.link.clone_marks import is_anothers, is_authentic, new_mark
from host_agent.link.connection import Connection
from host_agent.link.incidents import Incidents
from host_agent.link.retry import insist
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import Event, EventLog
from host_agent.store.gap import distrust_past, gap_end
from shared import limits, wire
from shared.codec import Malformed

log = logging.getLogger(__name__)

STOOD_DOWN = (
    "Another copy of this host is running with the same keys, so this one stays off the relay and reaches "
    "only its own agents. To make it a host of its own, run `longwire invite` on another host and `longwire "
    "enroll TOKEN --name NAME` here. To use it in place of the other, run `longwire host takeover`."
)
_WENT_BACK = (
    "This host's home was older than what the relay had seen of it, as after a snapshot is put back. It goes "
    "on, but messages that were under way will not be typed or sent again, and routines are paused. Check "
    "`longwire messages --status unconfirmed` and `longwire job list`."
)
_CLONED = "The relay says that a copy of this host's home has tried to connect. This one keeps its place."

_KEY = "copies"
_INHERITED = "inherited"
_GATHER = 0.1  # seconds; lets a receipt go first, and a burst share one mark
_STILL_TRUE = limits.SECOND  # how long a confirmation by the relay holds


class HomeChecked(Event, frozen=True):
    """The relay has confirmed that no other copy of this home has gone on, or else it is out of reach."""


class RestartNeeded(Event, frozen=True):
    """Another copy of this home has gone on. The daemon must restart, so that each part allows for that."""

    delay: float  # seconds


class _Place(Struct, frozen=True):
    """Where a home runs. A copied disk has another boot, and copied files another time of change."""

    boot: str
    keys_changed: int


class _Record(Struct, frozen=True):
    host: str
    marks: list[wire.Mark] = []  # the last mark that the relay took, and those sent since
    place: _Place | None = None  # where the relay last confirmed this home
    rival: wire.Mark | None = None  # another copy's mark, until this copy has taken its place
    role: Literal["current", "behind", "stood_down", "taking_over"] = "current"


class CloneGuard:
    def __init__(
        self,
        account: Account,
        database: Database,
        events: EventLog,
        incidents: Incidents,
        hurry: Callable[[], None],
    ) -> None:
        self._account = account
        self._database = database
        self._events = events
        self._incidents = incidents
        self._hurry = hurry
        self._stored = database.get(_KEY, _Record) or _Record(account.keys.host_id)
        place = self._record.place
        self._has_moved = place is not None and place != self._place()
        self._is_cut_off = False
        self._confirmed_at = 0
        self._yielding_since: float | None = None
        self._askers: list[asyncio.Event] = []
        self._due, self._pressing = asyncio.Event(), asyncio.Event()

    @property
    def has_stood_down(self) -> bool:
        return self._record.role == "stood_down"

    @property
    def is_unconfirmed(self) -> bool:
        """The machine has booted or the home has moved, and the relay has yet to say that no copy went on."""
        return self._has_moved and not self._is_alone

    @property
    def can_ask(self) -> bool:
        """Whether `confirm` would wait for anything."""
        is_recent = 0 <= now() - self._confirmed_at < _STILL_TRUE
        return not (self._is_alone or self._is_cut_off or is_recent)

    def inherit(self, waiting: list[str]) -> list[str]:
        """The messages that waited when this home first ran here. No other copy can have later ones."""
        place, known = self._place(), self._database.get(_INHERITED, tuple[_Place, list[str]])
        if known and known[0] == place:
            return known[1]
        with suppress(StorageFailed):  # a full disk must not stop the start
            self._database.put(_INHERITED, (place, waiting))
        return waiting

    async def confirm(self) -> None:
        """Ask the relay before doing work that has waited, which a snapshot may also hold.

        A copy that is behind restarts, and never returns from this. A host whose relay is out of reach must
        go on working, so then this returns without an answer.
        """
        if not self.can_ask:
            return
        self._askers.append(answered := asyncio.Event())
        self._press()
        self._hurry()
        try:
            await within(answered.wait(), limits.CONFIRM_PATIENCE / limits.SECOND)
            self._confirmed_at = now()
        except TimeoutError:
            self.cut_off()
        finally:
            self._askers.remove(answered)

    def move_on(self) -> None:
        """Send a new mark soon. Call this after anything that an older copy must not repeat or undo."""
        self._due.set()

    def cut_off(self) -> None:
        """Note that a try to reach the relay has failed. A connection that merely ended doesn't count."""
        self._is_cut_off = True
        self._release(self._askers)

    def introduce(self, login: wire.Login) -> None:
        record = self._record
        waited = time.monotonic() - (self._yielding_since or time.monotonic())
        if record.role != "taking_over":
            may_be_a_copy = self._has_moved or record.rival is not None
            login.marks = self._known_marks()
            login.yields = may_be_a_copy and waited < limits.RIVAL_PATIENCE / limits.SECOND

    def weigh(self, login: wire.Login, mark: wire.Mark | None) -> None:
        """The relay has refused `login` for a copy's sake. Unless this raises, it is worth another try."""
        record = self._record
        self._yielding_since = self._yielding_since or time.monotonic()
        if mark is None or login.marks is None or not is_anothers(mark, login.marks):
            if not login.yields:
                raise Malformed("a refusal that this host's mark doesn't bear out")
        elif not is_authentic(self._account.keys, mark):
            raise Malformed("a mark that no copy of this host made")
        elif record.rival:  # the other has answered this one's knock
            self._save(role="stood_down")
        elif mark.count <= gap_end(self._database):  # `restore` or a repair has allowed for all that it did
            self._save(rival=mark)
        else:
            log.warning("another copy of this host has gone on from here, so the daemon starts again")
            with self._database.transaction():
                self._save(rival=mark, role="behind")
                self._start_over(0)

    def take_over(self, delay: float) -> None:
        """Take the other copy's place. That one has gone on meanwhile, so this database has a gap."""
        with self._database.transaction():
            self._save(role="taking_over")
            self._start_over(delay)

    def hear_knock(self) -> None:
        self._press()
        self._incidents.report("cloned", _CLONED)

    async def keep_stamping(self, connection: Connection, welcome: wire.Welcome) -> None:
        self._yielding_since = None
        if (
            self._record.role == "taking_over"
            and welcome.mark
            and is_authentic(self._account.keys, welcome.mark)
        ):
            self._save(rival=welcome.mark)  # the next mark must be higher, whatever the other's clock says
        self._press()
        while True:
            await self._due.wait()
            with suppress(TimeoutError):
                await within(self._pressing.wait(), _GATHER)
            self._due.clear()
            self._pressing.clear()
            try:
                await self._stamp(connection, welcome.keeps_marks)
            except StorageFailed:
                await asyncio.sleep(1)  # a full disk must not end the connection
                self._due.set()

    async def _stamp(self, connection: Connection, keeps_marks: bool) -> None:
        askers = list(self._askers)
        if keeps_marks:
            mark = new_mark(self._account.keys, self._known_marks())
            self._save(marks=[*self._record.marks, mark][1 - limits.MAX_MARKS :], place=self._place())
            await insist(connection, wire.Stamp(mark), wire.Ok)
            self._stored = replace(self._record, marks=[mark])  # it is stored with the next mark
        elif self._has_moved:
            self._save(place=self._place())
        if self._record.rival or self._record.role != "current":
            with self._database.transaction():
                if self._record.role == "behind":
                    self._events.announce("went_back", _WENT_BACK)
                self._save(rival=None, role="current")
        had_moved, self._has_moved, self._is_cut_off = self._has_moved, False, False
        self._release(askers, has_news=had_moved)

    def _start_over(self, delay: float) -> None:
        distrust_past(self._database)
        self._events.publish(RestartNeeded(delay))

    def _release(self, askers: list[asyncio.Event], *, has_news: bool = True) -> None:
        for asker in askers:
            asker.set()
        if has_news:
            self._events.publish(HomeChecked())

    def _press(self) -> None:
        self._due.set()
        self._pressing.set()

    def _known_marks(self) -> list[wire.Mark]:
        record = self._record
        return [*record.marks, record.rival] if record.rival else record.marks

    @property
    def _is_alone(self) -> bool:
        return self._account.enrollment is None or self._account.is_revoked(HERE) or self.has_stood_down

    @property
    def _record(self) -> _Record:
        """The stored record, unless it belongs to the keys that this host had before it enrolled anew."""
        host = self._account.keys.host_id
        return self._stored if self._stored.host == host else _Record(host)

    def _save(self, **changes: Any) -> None:
        before = self._stored
        with self._database.transaction():
            self._database.on_rollback(lambda: setattr(self, "_stored", before))
            self._stored = replace(self._record, **changes)
            self._database.put(_KEY, self._stored)

    def _place(self) -> _Place:
        return _Place(boot.boot_id(), os.stat(self._account.key_file).st_ctime_ns)
