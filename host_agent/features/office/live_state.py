"""The present as the page wants it: agents, hosts, Tasks and jobs, and what changed between two looks."""

import hashlib

from msgspec.structs import asdict

from host_agent.access.reach import Reach
from host_agent.agents.card import Card
from host_agent.agents.parts import AgentParts
from host_agent.base.channel import Json
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.office.dismissals import Dismissals
from host_agent.features.office.local_history import sketch
from host_agent.features.office.moments import AgentSummary
from host_agent.features.roles.roles import Roles
from host_agent.link.account import HERE
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.operations.listing import share_views

_KEYED = ("agents", "hosts", "tasks", "jobs", "dismissed", "revisions")
_PLAIN = ("cwd", "model", "mode", "scope", "hidden", "inbox", "hold", "stall", "left_running")


class Present:
    def __init__(
        self,
        crew: AgentParts,
        jobs: JobDirectory,
        roles: Roles,
        reach: Reach,
        dismissals: Dismissals,
        network: LinkParts,
    ) -> None:
        self._crew = crew
        self._jobs = jobs
        self._roles = roles
        self._reach = reach
        self._dismissals = dismissals
        self._account = network.account
        self._link = network.link
        self._events = network.events
        self._pending = network.pending
        self._shown: dict[str, tuple[Card, Json]] = {}

    def look(self, *, only_cards_changed: bool) -> Json:
        """The result is shared, and must not be changed."""
        before = self._shown if only_cards_changed else {}
        roles = self._roles.by_holder()
        jobs = self._jobs
        me = self._account.keys.host_id
        hosts = {id: self._host(HERE if id == me else id) for id in self._account.roster.members or [me]}
        tasks = self._crew.tasks
        self._shown = {
            card.id: (card, self._agent(card, roles.get(card.id, []), before.get(card.id)))
            for card in self._crew.directory.visible()
        }
        return {
            "agents": {id: agent for id, (_, agent) in self._shown.items()},
            "hosts": hosts | self._other_users_hosts(),
            "tasks": {
                task.id: {
                    "name": task.id,
                    "workspace": task.workspace,
                    "role": tasks.shares.role_in(task.id),
                    "shares": share_views(tasks.shares, task.id),
                }
                for task in tasks.all().values()
            },
            "jobs": {
                job.id: asdict(sketch(job, jobs.latest_of(job).status))
                | {"notice": job.notice, "setback": jobs.setback_of(job)}
                for job in jobs.visible()
            },
            "dismissed": dict.fromkeys(self._dismissals.ids(), True),
            "revisions": dict(self._crew.tables.revisions),
            "relay": self._link.state,
            "pending": self._pending.texts(),
            "news": self._events.news(),
        }

    def _agent(self, card: Card, roles: list[str], before: tuple[Card, Json] | None) -> Json:
        if before and before[0] is card and before[1]["roles"] == roles:
            return before[1]
        return (
            asdict(AgentSummary.of(card))
            | {name: getattr(card, name) for name in _PLAIN}
            | {
                "host": self._account.name_of(card.host),
                "roles": roles,
                "failure": _failure(card),
                "other_user": user_of(card.host),
                "why_not": self._reach.why_not(card),
            }
        )

    def _other_users_hosts(self) -> Json:
        """By name, since a host is heard once for each Task that it shares."""
        online_last = sorted(self._account.foreign, key=self._account.foreign.__getitem__)
        return {host["name"]: host | {"id": host["name"]} for host in map(self._host, online_last)}

    def _host(self, host: str) -> Json:
        account = self._account
        id = account.keys.host_id if host == HERE else host
        member, state = account.roster.members.get(id), account.state_of(host)
        can_tell = state != "offline" or self._link.state == "connected"
        return {
            "id": id,
            "name": account.name_of(host),
            "state": state if can_tell else "unknown",
            "this_host": host == HERE,
            "other_user": user_of(host),
            "last_seen": None if state == "online" or host == HERE else account.last_seen(host),
            "invited_by": account.name_of(member.invited_by) if member and member.invited_by else None,
        }


def _failure(card: Card) -> Json | None:
    """It is dismissed as a message is, so it needs an id of that form."""
    if card.failure is None:
        return None
    id = hashlib.sha256(f"{card.id} {card.failure.turn}".encode()).hexdigest()[:32]
    return asdict(card.failure) | {"id": id}


def difference(before: Json, after: Json) -> Json:
    """Only the sections that differ. In a keyed one, only those keys, with None for one that has gone."""
    changed = {name: section for name, section in after.items() if section != before.get(name)}
    for name in changed.keys() & before.keys() & set(_KEYED):
        old, new = before[name], after[name]
        changed[name] = {key: new.get(key) for key in old | new if _differ(old.get(key), new.get(key))}
    return changed


def _differ(old: object, new: object) -> bool:
    return old is not new and old != new
