"""What is let in of another account's records, and as what.

Whatever they claim, it lands in the one Task, under a host that no roster of ours has. It is there to be
shown and read: nothing that starts, approves or wakes anything looks at it.
"""

import hashlib
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.shares import Share, Shares
from host_agent.base.clock import now
from host_agent.features.artifacts.records import Artifact, id_of
from host_agent.features.notes.records import GROUP, NOTE, BoardItem, BoardLine, NoteText, Placement
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.office.moments import AgentMoment, MessageMoment, Moment, RetractionMoment
from host_agent.features.sharing import records
from host_agent.features.sharing.other_account import OtherAccount
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import foreign_host, user_of
from host_agent.link.tables import Tables
from host_agent.link.token_bucket import TokenBucket
from host_agent.store.database import Database
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.names import Id

_LARGEST_COUNT = 2**40  # in a note; a count at the very end of its range would stop all edits


class IncomingRecords:
    def __init__(
        self,
        share: Share,
        shares: Shares,
        directory: Directory,
        tables: Tables,
        account_history: AccountHistory,
        account: Account,
        database: Database,
    ) -> None:
        assert share.account and share.user
        self._share = share
        self._user = share.user
        self._directory = directory
        self._tables = tables
        self._shares = shares
        self._account_history = account_history
        self._account = account
        self._past = TokenBucket(limits.SHARED_PAST_BURST, per_second=limits.SHARED_PAST_RATE)
        self._held: dict[str, set[tuple[str, str]]] = {
            sort: set() for sort in (records.AGENT, *records.TABLES)
        }
        self._unshared: tuple[int, set[str]] = (-1, set())  # the items, as of that revision
        self.hosts: dict[str, str] = {}  # from their ids to what stands for them here
        self.partner = OtherAccount(share.id, share.account, self._hear, self.reload, account, database)

    def reload(self) -> None:
        """Load their records again from the database, under their roster as it is now."""
        self.unload()
        self.hosts = {
            id: foreign_host(self._share.id, id, member.name, self._user)
            for id, member in self.partner.hosts().items()
        }
        for host, key, value in self.partner.stored():
            if (sort := key.partition(":")[0]) in self._held and self._share.their_role != "viewer":
                with suppress(Malformed):
                    self._hold(sort, self.hosts[host], b"", value, is_news=False)
        self.set_online([])

    def unload(self) -> None:
        for sort, held in self._held.items():
            for host, id in held:
                self._set(sort, host, id, None, is_news=False)
            held.clear()
        for host in self.hosts.values():
            self._account.forget_foreign(host)
        self._tables.foreign_changed(*records.TABLES)

    def artifacts(self) -> list[tuple[str, Artifact]]:
        """Their artifacts, each with the id of its host."""
        table = self._tables["artifact"]
        return [(id, row) for id, host in self.hosts.items() for row in table.of_host(host)]

    def set_online(self, online: list[str]) -> None:
        """Only the hosts that have told us something are shown."""
        for id, host in self.hosts.items():
            if self.partner.has_heard(id) and self._account.note_foreign(host, is_online=id in online):
                self._tables.foreign_changed()

    def _hear(self, id: str, key: str, before: bytes, after: bytes) -> None:
        sort, host = key.partition(":")[0], self.hosts[id]
        if self._share.their_role == "viewer":
            raise Malformed("a viewer may not write")
        if sort in self._held:
            self._hold(sort, host, before, after, is_news=True)
        elif sort == records.PAST and after and self._past.take(len(after) + records.OVERHEAD):
            self._account_history.keep_foreign(host, after, partial(self._moment, self._our_agents()))
        elif sort == records.MEMBER and after and self._share.their_role == "owner":
            self._meet(decode(after, records.Member))

    def _hold(self, sort: str, host: str, before: bytes, after: bytes, *, is_news: bool) -> None:
        held = self._held[sort]
        new = self._read(sort, host, after) if after else None
        if new:
            self._check(new)
            if (host, new.id) not in held and len(held) >= limits.SHARED_ROWS:
                raise Malformed(f"a share holds at most {limits.SHARED_ROWS} of the sort {sort}")
        if before and (old := self._read(sort, host, before).id) != (new and new.id):
            held.discard((host, old))
            self._set(sort, host, old, None, is_news=is_news)
            if sort == "text" and all(row.id != old for row in self._tables[sort]):
                self._shares.writers.remove(old)
        if new:
            held.add((host, new.id))
            self._set(sort, host, new.id, new, is_news=is_news)
        if isinstance(new, NoteText):
            self._shares.note_writer(new.task, new.id, self._user)

    def _set(self, sort: str, host: str, id: str, value: Any, *, is_news: bool) -> None:
        if sort == records.AGENT:
            self._directory.hear_foreign(host, id, value)
            self._tables.foreign_changed()
        else:
            self._tables.hear_foreign(sort, host, id, value, is_news=is_news)

    def _read(self, sort: str, host: str, value: bytes) -> Card | Edit:
        task = self._share.task
        if sort == records.AGENT:
            return replace(records.bare_card(decode(value, Card), task, self._share.workspace), host=host)
        row = decode(value, records.TABLES[sort])
        changes: dict[str, Any] = {"host": host, "task": task, "by_host": self.hosts.get(row.by_host, host)}
        if isinstance(row, Artifact):
            changes |= {"id": id_of(task, row.name), "copy": None}
        elif isinstance(row, BoardLine):
            changes |= {"id": f"{row.source}:{row.target}", "gap": None}
        elif isinstance(row, BoardItem):
            changes["creator_host"] = self.hosts.get(row.creator_host, host)
            if first := next((item for item in self._tables["item"] if item.id == row.id), None):
                changes |= {name: getattr(first, name) for name in ("creator", "creator_host", "created_at")}
        return replace(row, **changes)

    def _check(self, new: Card | Edit) -> None:
        ids = {new.source, new.target} if isinstance(new, BoardLine) else {new.id}
        ids |= {new.group} if isinstance(new, Placement) and new.group else set()
        ids |= {new.parent} if isinstance(new, Card) and new.parent else set()
        if not (ids.isdisjoint(self._our_agents()) and ids.isdisjoint(self._unshared_items())):
            raise Malformed("it is about something of ours that is not shared")
        if isinstance(new, Card):
            return
        if isinstance(new, BoardItem | NoteText | Placement):
            decode(encode(new.id), Id)
        if not isinstance(new, NoteText) and len(encode(new)) > limits.MAX_SHARED_ROW:
            raise Malformed("it is larger than a row can be")
        if new.time > now() + limits.DAY:
            raise Malformed("it is dated ahead, and no edit could follow it")
        if isinstance(new, BoardItem) and new.type not in (NOTE, GROUP):
            raise Malformed(f"a {new.type} can't be shared")
        if isinstance(new, NoteText) and max(new.version.seen.values(), default=0) > _LARGEST_COUNT:
            raise Malformed("its lines are numbered out of range")

    def _our_agents(self) -> set[str]:
        return {card.id for card in self._directory.cards()}

    def _unshared_items(self) -> set[str]:
        """The devices, and all that other Tasks' boards have."""
        tables, task = self._tables, self._share.task
        if self._unshared[0] != tables.revisions["item"]:
            ids = {row.id for row in tables["item"] if row.task != task or row.type not in (NOTE, GROUP)}
            self._unshared = (tables.revisions["item"], ids)
        return self._unshared[1]

    def _moment(self, agents: set[str], moment: Moment) -> Moment | None:
        task = self._share.task
        if isinstance(moment, AgentMoment):
            theirs = {card.id: user_of(card.host) for card in self._directory.foreign()}
            if moment.id in agents or theirs.get(moment.id, self._user) != self._user:
                return None
            figure = moment.value and replace(records.bare_figure(moment.value, task), id=moment.id)
            return replace(moment, value=figure)
        if isinstance(moment, RetractionMoment):
            return replace(moment, id=self._message_id(moment.id))
        if not isinstance(moment, MessageMoment) or agents & {moment.sender.id, moment.receiver.id}:
            return None
        sender, receiver = (
            replace(party, host=self.hosts.get(party.host, HERE))
            for party in (moment.sender, moment.receiver)
        )
        return replace(
            records.bare_message(moment, task),
            id=self._message_id(moment.id),
            reply_to=moment.reply_to and self._message_id(moment.reply_to),
            sender=sender,
            receiver=receiver,
        )

    def _message_id(self, id: str) -> str:
        """Their ids are hashed, so that none can be taken for one of ours."""
        return hashlib.sha256(f"{self._share.account}{id}".encode()).hexdigest()[:32]

    def _meet(self, member: records.Member) -> None:
        ours, known = self._share, self._shares.get(member.share)
        if known:
            if member.has_ended and known.via == ours.id and known.state != "ended":
                self._shares.end(known)
            return
        if member.account == self._account.roster.account:
            return
        is_full = len(self._shares.of_task(ours.task)) > limits.MAX_COLLABORATORS and not member.has_ended
        if is_full or len(self._shares.all()) >= limits.MAX_SHARES + 2 * limits.ENDED_SHARES:
            raise Malformed("more people than a Task can have")
        self._shares.move(
            ours,
            id=member.share,
            via=ours.id,
            state="ended" if member.has_ended else "waiting",
            their_role="editor" if member.is_editor else "viewer",
            account=member.account,
            user=self._shares.name_for(member.account, member.user),
            claim=b"",
            time=now(),
        )
