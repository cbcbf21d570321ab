"""Adding, listing and removing pull request watches."""

import msgspec

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.watches.github import GitHub
from host_agent.features.watches.records import PullQuery, PullState, PullWatch, Until, parse_pull
from host_agent.features.watches.watcher import PullWatcher
from host_agent.link.account import HERE, Account
from host_agent.operations.arguments import convert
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
        answer = await self._remote.invoke(agent, host, "look_at_pull", query)
        return answer.result_as(PullState)

    async def look_at_pull(self, call: Call, data: object) -> Answer:
        return Answer(msgspec.to_builtins(await self._github.look(convert(data, PullQuery, "The query"))))


class WatchOperations:
    def __init__(
        self, watcher: PullWatcher, rights: TaskRights, directory: Directory, remote: Remote, account: Account
    ) -> None:
        self._watcher = watcher
        self._rights = rights
        self._directory = directory
        self._remote = remote
        self._account = account

    async def watch_add(self, call: Call, pull: str, until: Until, target: Card, via: str | None) -> Answer:
        query = parse_pull(pull, until)
        self._rights.to_write(call.caller, target.task)
        if not target.inbox:
            raise LongwireError("no_inbox", f"{target.label} has no inbox, so nothing can wake it.")
        watch = await self._watcher.add(call.caller, target, query, self._account.find(via) if via else HERE)
        await self._remote.flush()
        hint = None if call.caller.is_person else "The news comes as a message, so you can end your turn."
        return Answer(self._view(watch), hint=hint)

    async def watch_list(self, call: Call, task: str | None) -> Answer:
        task = await self._rights.synced_to_read(call.caller, task)
        return Answer([self._view(watch) for watch in self._of_task(task)])

    async def watch_remove(self, call: Call, id: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        found = [watch for watch in self._of_task(task) if id and watch.id.startswith(id)]
        if len(found) != 1 or HERE not in (found[0].host, call.caller.host):
            raise LongwireError(
                "unknown_item",
                f"{id[:40]!r} is not the id of one watch in {task}. See `longwire watch list`.",
            )
        (watch,) = found
        if watch.host != HERE:
            args = {"id": watch.id, "task": task}
            return await self._remote.run(call, watch.host, "watch_remove", args)
        if call.caller.id != watch.agent:
            self._rights.check_may_delete(call.caller, watch.creator, "that watch")
        self._watcher.rows.remove(watch.id)
        await self._remote.flush()
        return Answer(self._view(watch) | {"deleted": True})

    def _of_task(self, task: str) -> list[PullWatch]:
        return sorted((row for row in self._watcher.rows if row.task == task), key=lambda row: row.created_at)

    def _view(self, watch: PullWatch) -> Json:
        card, host = self._directory.get(watch.host, watch.agent), self._account.name_of(watch.host)
        return {
            "id": watch.id,
            "task": watch.task,
            "pull": watch.query.label,
            "url": watch.query.url,
            "until": watch.query.until,
            "agent": {
                "id": watch.agent,
                "name": card and card.name,
                "kind": card and card.kind,
                "host": host,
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
