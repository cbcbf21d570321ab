"""Adding, listing and removing pull request watches."""

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.base.clock import rfc3339
from host_agent.features.watches.commands import LookAtPull, WatchAdd, WatchList, WatchRemove
from host_agent.features.watches.github import GitHub
from host_agent.features.watches.records import PullQuery, PullWatch, parse_pull
from host_agent.features.watches.results import PullState, WatchView
from host_agent.features.watches.watcher import PullWatcher
from host_agent.link.account import HERE, Account
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


class PullReader:
    """A token never leaves its host. Another host asks it to look, and gets what it saw."""

    def __init__(self, github: GitHub, remote: Remote) -> None:
        self._github = github
        self._remote = remote

    async def look(self, agent: Party, host: str, query: PullQuery) -> PullState:
        if host == HERE:
            return await self._github.look(query)
        return (await self._remote.ask(agent, host, LookAtPull(data=query))).result

    async def look_at_pull(self, call: Call, args: LookAtPull) -> Answer[PullState]:
        return Answer(await self._github.look(args.data))


class WatchOperations:
    def __init__(
        self, watcher: PullWatcher, rights: TaskRights, directory: Directory, remote: Remote, account: Account
    ) -> None:
        self._watcher = watcher
        self._rights = rights
        self._directory = directory
        self._remote = remote
        self._account = account

    async def watch_add(self, call: Call, args: WatchAdd, target: Card) -> Answer[WatchView]:
        query = parse_pull(args.pull, args.until)
        self._rights.to_write(call.caller, target.task)
        if not target.inbox:
            raise LongwireError("no_inbox", f"{target.label} has no inbox, so nothing can wake it.")
        watch = await self._watcher.add(
            call.caller, target, query, self._account.find(args.via) if args.via else HERE
        )
        await self._remote.flush()
        hint = None if call.caller.is_person else "The news comes as a message, so you can end your turn."
        return Answer(self._view(watch), hint=hint)

    async def watch_list(self, call: Call, args: WatchList) -> Answer[list[WatchView]]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        return Answer([self._view(watch) for watch in self._of_task(task)])

    async def watch_remove(self, call: Call, args: WatchRemove) -> Answer[WatchView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        found = [watch for watch in self._of_task(task) if args.id and watch.id.startswith(args.id)]
        if len(found) != 1 or HERE not in (found[0].host, call.caller.host):
            raise LongwireError(
                "unknown_item",
                f"{args.id[:40]!r} is not the id of one watch in {task}. See `longwire watch list`.",
            )
        (watch,) = found
        if watch.host != HERE:
            return await self._remote.forward(call, watch.host, WatchRemove(id=watch.id, task=task))
        if call.caller.id != watch.agent:
            self._rights.check_may_delete(call.caller, watch.creator, "that watch")
        self._watcher.rows.remove(watch.id)
        await self._remote.flush()
        return Answer({**self._view(watch), "deleted": True})

    def _of_task(self, task: str) -> list[PullWatch]:
        return sorted((row for row in self._watcher.rows if row.task == task), key=lambda row: row.created_at)

    def _view(self, watch: PullWatch) -> WatchView:
        card = self._directory.get(watch.host, watch.agent)
        return {
            "id": watch.id,
            "task": watch.task,
            "pull": watch.query.label,
            "url": watch.query.url,
            "until": watch.query.until,
            "agent": {
                "id": watch.agent,
                "name": card.name if card else None,
                "kind": card.kind if card else None,
                "host": self._account.name_of(watch.host),
                "by_hand": False,
            },
            "via": self._account.name_of(watch.via_host),
            "state": watch.outcome or "watching",
            "progress": watch.progress,
            "trouble": watch.trouble,
            "message": watch.message,
            "created_at": rfc3339(watch.created_at),
            "ended_at": rfc3339(watch.ended_at) if watch.ended_at else None,
        }
