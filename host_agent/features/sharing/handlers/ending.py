"""`task unshare`: ending a Task's shares, or leaving another person's Task."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from host_agent.agents.shares import Share
from host_agent.agents.tasks import TaskStore
from host_agent.features.sharing.commands import TaskUnshare
from host_agent.features.sharing.exchanges import Exchanges
from host_agent.features.sharing.results import EndedShares
from host_agent.features.sharing.supervisor import ShareSupervisor
from host_agent.link.relay_link import LINK, RelayLink
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import share_view
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.errors import LongwireError, ReportedError, not_allowed
from shared.names import abbreviates


class EndingOperations:
    def __init__(
        self,
        tasks: TaskStore,
        supervisor: ShareSupervisor,
        exchanges: Exchanges,
        link: RelayLink,
        database: Database,
        events: EventLog,
        flush: Callable[[], Awaitable[None]],
    ) -> None:
        self._tasks = tasks
        self._supervisor = supervisor
        self._exchanges = exchanges
        self._link = link
        self._database = database
        self._events = events
        self._flush = flush
        self._shares = tasks.shares

    async def task_unshare(self, call: Call, args: TaskUnshare) -> Answer[EndedShares]:
        await self._tasks.sync()
        chosen = self._chosen(self._tasks.find(args.name).id, args.who)
        await self._hear_last(chosen)
        with self._database.transaction():
            ended = [self._shares.withdraw(self._shares.get(share.id) or share) for share in chosen]
        await self._until_wound_up([share.id for share in ended])
        await self._flush()
        pending = [share.while_ending for share in ended if self._shares.is_pending(share.id)]
        result: EndedShares = {
            "task": args.name,
            "ended": [share_view(self._shares, each) for each in ended],
            "pending": bool(pending),
        }
        return Answer(result, hint=" ".join(pending) or None)

    def _chosen(self, task: str, who: str | None) -> list[Share]:
        if not (shares := self._shares.of_task(task) + self._shares.ending(task)):
            raise LongwireError("not_shared", f"The Task {task} is not shared. See `longwire task list`.")
        if who is None:
            return shares
        if shares[0].role != "owner":
            raise not_allowed(f"Only its owner chooses who is in {task}. To leave it, name nobody.")
        chosen = [each for each in shares if each.user == who]
        if chosen := chosen or [each for each in shares if abbreviates(who, each.id)]:
            return chosen
        raise LongwireError(
            "not_shared", f"The Task {task} is not shared with {who[:40]!r}. See `longwire task show {task}`."
        )

    async def _hear_last(self, shares: list[Share]) -> None:
        """We keep what they have just written, if the relay answers soon."""
        with suppress(TimeoutError, ReportedError):
            async with asyncio.timeout(5):
                for share in shares:
                    if (connection := self._supervisor.connection) and (
                        exchange := self._exchanges.get(share.id)
                    ):
                        await exchange.hear(connection)

    async def _until_wound_up(self, ids: list[str]) -> None:
        """Wait until these ended shares are wound up, and the others in the Task are told."""

        def is_wound_up() -> bool:
            is_told = not any(map(self._shares.is_pending, ids)) or not self._link.connection
            return is_told and not any(id in self._exchanges for id in ids)

        await self._events.until(is_wound_up, *ids, LINK, timeout=10)
        if connection := self._supervisor.connection:
            await asyncio.gather(*(exchange.flush(connection) for exchange in self._exchanges))
