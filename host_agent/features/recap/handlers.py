"""The morning's recap, across hosts."""

import asyncio
from collections.abc import Callable

from host_agent.access.party import LONGWIRE, THE_PERSON, Party
from host_agent.base.clock import now, rfc3339
from host_agent.base.text import one_line
from host_agent.features.jobs.views import JobViews
from host_agent.features.recap.commands import MailRecap, ShowRecap
from host_agent.features.recap.results import MessageSections, RecapItem, RecapView
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import user_of
from host_agent.mail.agent_troubles import describe_trouble, troubles_of
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Stage
from host_agent.mail.wording import explain_failure
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from shared.errors import LongwireError
from shared.status import AgentStatus, Reason


class RecapOperations:
    def __init__(
        self,
        ledger: Ledger,
        is_settled_request: Callable[[str], bool],
        listing: Listing,
        job_views: JobViews,
        remote: Remote,
        account: Account,
    ) -> None:
        self._ledger = ledger
        self._is_settled_request = is_settled_request  # whether a text proposes a routine that was decided
        self._listing = listing
        self._job_views = job_views
        self._remote = remote
        self._account = account

    async def recap(self, call: Call, args: ShowRecap) -> Answer[RecapView]:
        """Every host's agents and jobs are known here, as last heard. Each host is asked for its messages."""
        await self._remote.sync()
        start = max(0, now() - int(args.since * 1000))
        recap = RecapView(since=rfc3339(start), needs_you=[], finished=[], failed=[], unreachable=[])
        self._add_agents(recap, call.caller, start)
        self._add_jobs(recap, call.caller, start)
        others = await asyncio.gather(*(self._ask(call, host, start) for host in self._account.peers()))
        for messages, unreachable in ((self._messages(start), []), *others):
            recap["needs_you"] += messages["needs_you"]
            recap["failed"] += messages["failed"]
            recap["unreachable"] += unreachable
        return Answer(recap)

    async def mail_recap(self, call: Call, args: MailRecap) -> Answer[MessageSections]:
        if not call.caller.is_person:
            raise LongwireError("not_allowed", "A recap is for a person.")
        return Answer(self._messages(args.data))

    async def _ask(self, call: Call, host: str, start: int) -> tuple[MessageSections, list[RecapItem]]:
        """The host's part of the recap, and an item that says why if it can't be asked."""
        try:
            return (await self._remote.ask(call.caller, host, MailRecap(data=start))).result, []
        except LongwireError as error:
            seen = self._account.last_seen(host)
            text = f"{error.message} Last seen {rfc3339(seen)[:19] if seen else 'never'}."
            return {"needs_you": [], "failed": []}, [self._item("host", host, host, text)]

    def _add_agents(self, recap: RecapView, caller: Party, start: int) -> None:
        at_work = {job.child.id for job in self._job_views.visible_to(caller) if job.status.is_open}
        for card in (card for card in self._listing.cards(caller) if not user_of(card.host)):
            name = self._name(Party.of(card))
            failed_at = {"crashed": card.exited_at, "turn_failed": card.failure.at if card.failure else None}
            for trouble in troubles_of(card):
                item = self._item(trouble, card.id, card.host, describe_trouble(trouble, card, name))
                if trouble in failed_at and (failed_at[trouble] or 0) >= start:
                    recap["failed"].append(item)
                if trouble not in failed_at or (trouble == "crashed" and card.stall):
                    recap["needs_you"].append(item)
            if card.status is AgentStatus.DONE and card.parent is None and card.id not in at_work:
                text = f"{name} has finished a turn that you haven't seen."
                recap["finished"].append(self._item("turn", card.id, card.host, text))

    def _add_jobs(self, recap: RecapView, caller: Party, start: int) -> None:
        for job in self._job_views.visible_to(caller):
            view, name = self._job_views.view(job), f"Job {job.id[:8]} of {self._name(job.child_party)}"
            if view["result"] is not None and (job.finished_at or now()) >= start:
                text = f"{name} ({job.title}): {one_line(view['result'])[:200]}"
                section = recap["finished"] if view["status"] == "done" else recap["failed"]
                section.append(self._item("job", job.id, job.child_host, text))
            elif view["setback"] and not any(item["id"] == job.child.id for item in recap["needs_you"]):
                text = f"{name} ({job.title}) stands still. {view['setback']}"
                recap["needs_you"].append(self._item("job", job.id, job.child_host, text))

    def _messages(self, start: int) -> MessageSections:
        needs_you, failed = [], []
        for message in self._ledger.at_stage(Stage.AT_GATE):
            name, sender = self._name(message.receiver), self._name(message.sender)
            if message.held:
                text = f"A loop is held at a message from {sender}. `longwire release {name}` lets it go on."
                needs_you.append(self._item("loop_held", message.id, HERE, text))
            elif message.receiver == THE_PERSON and message.sender != LONGWIRE:
                said = one_line(self._ledger.start_of_body(message.id, 800).decode(errors="ignore"))
                if not self._is_settled_request(said):
                    needs_you.append(self._item("unread", message.id, HERE, f"{sender} wrote: {said[:200]}"))
        for message in self._ledger.failed_since(start):
            if message.reason is not Reason.CANCELLED:
                between = f"from {self._name(message.sender)} to {self._name(message.receiver)}"
                text = f"Message {message.id[:8]} {between}. {explain_failure(message)}"
                failed.append(self._item(message.status.value, message.id, HERE, text))
        return {"needs_you": needs_you, "failed": failed}

    def _name(self, party: Party) -> str:
        return self._account.qualify(party.label, party.host)

    def _item(self, type: str, id: str, host: str, text: str) -> RecapItem:
        return {"type": type, "id": id, "host": self._account.name_of(host), "text": text}
