"""Keeping this host's watches: looking again and again, and waking each agent once."""

from collections.abc import Awaitable, Callable

from msgspec import Struct
from msgspec.structs import replace

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.card import Card
from host_agent.agents.registry import Registry
from host_agent.base.clock import Alarm, now
from host_agent.features.watches.news import news_in, progress_of
from host_agent.features.watches.records import Query, Sight, Watch
from host_agent.link.tables import Tables
from host_agent.mail.sending.mailer import Mailer
from host_agent.store.database import Database
from host_agent.store.gap import gap_end
from shared import limits
from shared.errors import LongwireError
from shared.names import new_id
from shared.status import MessageKind

Look = Callable[[Party, str, Query], Awaitable[Sight]]  # for that agent, with that host's token

_PASSING_TROUBLES = ("rate_limited", "github_unreachable", "host_unreachable", "invalid_settings")
_REFUSALS = 3  # in a row, before a watch gives up
_LONGEST_BACKOFF = 15 * limits.MINUTE


class _Pace(Struct):
    due_at: int = 0
    pause: int = limits.MINUTE
    failures: int = 0
    refusals: int = 0
    last: Sight | None = None


class Watcher:
    def __init__(
        self, tables: Tables, registry: Registry, mailer: Mailer, database: Database, look: Look
    ) -> None:
        self.rows = tables.table("watch", Watch)
        self._registry = registry
        self._mailer = mailer
        self._transaction = database.transaction
        self._gap = gap_end(database)
        self._look = look
        self._paces: dict[str, _Pace] = {}
        self._alarm = Alarm()

    async def add(self, creator: Party, agent: Card, query: Query, via: str) -> Watch:
        """The first look proves the request, and says which reviews are old."""
        sight = await self._look(Party.of(agent), via, query)
        if sight.state != "open":
            raise LongwireError(
                "too_late", f"{query.label} has been {sight.state}, so there is nothing to watch."
            )
        query = replace(query, site=sight.site, known_reviews=sight.reviews)
        for old in self._live():
            if (old.agent, replace(old.query, known_reviews=sight.reviews)) == (agent.id, query):
                return old
        if len(self._live()) >= limits.MAX_WATCHES:
            raise LongwireError(
                "too_many", f"A host keeps at most {limits.MAX_WATCHES} watches. Remove some."
            )
        watch = Watch(
            id=new_id(),
            task=agent.task,
            agent=agent.id,
            query=query,
            via_host=via,
            creator=creator.id,
            created_at=now(),
            gap=self._gap,
            progress=progress_of(query, sight),
        )
        self._paces[watch.id] = _Pace(now() + sight.pause, sight.pause, last=sight)
        self._alarm.set()
        return self.rows.put(watch)

    async def run(self) -> None:
        while True:
            for watch in self._live():
                pace = self._paces.setdefault(watch.id, _Pace())
                if pace.due_at <= now():
                    await self._attend(watch, pace)
                    backoff = min(pace.pause << min(pace.failures, 16), _LONGEST_BACKOFF)
                    pace.due_at = now() + max(pace.pause, backoff)
            self._paces = {watch.id: self._paces.get(watch.id, _Pace()) for watch in self._live()}
            self._alarm.set(min((pace.due_at for pace in self._paces.values()), default=None))
            await self._alarm.wait()

    def prune(self, before: int) -> None:
        ended = sorted(((row.ended_at, row.id) for row in self.rows.own() if row.ended_at), reverse=True)
        for place, (ended_at, id) in enumerate(ended):
            if ended_at < before or place >= limits.MAX_WATCHES:
                self.rows.remove(id)

    async def _attend(self, watch: Watch, pace: _Pace) -> None:
        agent, is_old = self._registry.get(watch.agent), now() > watch.created_at + limits.WATCH_LIFETIME
        if agent is None or (agent.stopped and is_old):
            self._end(watch, "agent_gone", None)
        elif agent.stopped:
            self._note(watch, trouble="Its agent is stopped. The watch goes on when that is resumed.")
        elif watch.gap != self._gap:  # its news may have been told already
            self._end(
                watch, "failed", "This host's database was restored. Add it again if you still need it."
            )
        else:
            await self._look_again(watch, agent, pace)
            if is_old:
                self._end(
                    watch, "expired", f"No news was seen in {limits.WATCH_LIFETIME // limits.DAY} days."
                )

    async def _look_again(self, watch: Watch, agent: Card, pace: _Pace) -> None:
        try:
            sight = await self._look(Party.of(agent), watch.via_host, watch.query)
        except LongwireError as error:
            pace.failures += 1
            pace.refusals += error.code not in _PASSING_TROUBLES
            self._note(watch, trouble=error.message[:500])
            if pace.refusals >= _REFUSALS:
                self._end(watch, "failed", f"It can't be watched any more. {error.message}")
        else:
            news = news_in(watch.query, sight, pace.last)
            pace.pause, pace.failures, pace.refusals, pace.last = sight.pause, 0, 0, sight
            self._note(watch, trouble=None, progress=progress_of(watch.query, sight))
            if news:
                self._end(watch, *news)

    def _end(self, watch: Watch, outcome: str, text: str | None) -> None:
        agent, message = self._registry.get(watch.agent), None
        if not self._is_live(watch) or (text and (agent is None or agent.stopped)):
            return  # while GitHub was being asked
        with self._transaction():
            if agent and text:
                body = f"Your watch on the pull request {watch.query.label} has ended. {text}"
                # A step for the loop guard, since an agent can add a watch at every waking.
                message = self._mailer.send(
                    LONGWIRE, Party.of(agent), MessageKind.NOTICE, body.encode(), steps=agent.steps + 1
                ).id
            self.rows.update(watch.id, outcome=outcome, ended_at=now(), message=message)

    def _note(self, watch: Watch, **changes: str | None) -> None:
        if self._is_live(watch):
            self.rows.update(watch.id, **changes)

    def _is_live(self, watch: Watch) -> bool:
        return any(row.id == watch.id for row in self._live())

    def _live(self) -> list[Watch]:
        return [row for row in self.rows.own() if row.outcome is None]
