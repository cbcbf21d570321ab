"""Sending, replying, waiting and reading messages."""

import asyncio
from contextlib import nullcontext
from itertools import takewhile

from host_agent.access.party import THE_PERSON, Party
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.base.text import check_body
from host_agent.link.parts import LinkParts
from host_agent.mail.message import Message
from host_agent.mail.parts import MailParts
from host_agent.mail.waits.outcomes import goal_for
from host_agent.mail.wording import explain_failure, explain_stall, explain_turn
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.results import MessageView
from host_agent.operations.views import Views
from host_agent.operations.waits import Waits, failure_exit
from shared import limits
from shared.errors import LongwireError
from shared.status import FAILED, UNDER_WAY, MessageKind, Reason, Status

_CANCEL_PATIENCE = 3.0


class MessageOperations:
    def __init__(
        self,
        mail: MailParts,
        waits: Waits,
        targets: Targets,
        reach: Reach,
        views: Views,
        remote: Remote,
        network: LinkParts,
    ) -> None:
        self._mail = mail
        self._ledger = mail.ledger
        self._waits = waits
        self._targets = targets
        self._reach = reach
        self._views = views
        self._remote = remote
        self._account = network.account
        self._events = network.events

    async def send(
        self,
        call: Call,
        target: str,
        ask: bool,
        wait: bool,
        until: str | None,
        timeout: float,
        now: bool,
        key: str | None,
    ) -> Answer:
        body, waits = check_body(call.body), wait or until is not None
        mailer = self._mail.mailer
        earlier = mailer.earlier_try(call.caller, key)
        receiver = (
            earlier.receiver
            if earlier
            else self._mail.pairs.approach(call.caller, await self._targets.resolve(target, call.caller))
        )
        kind = earlier.kind if earlier else MessageKind.REQUEST if ask else MessageKind.NOTICE
        if earlier and earlier.status in FAILED:
            hint = f"That key names an earlier message, and nothing new was sent. {explain_failure(earlier)}"
            return Answer(
                self._views.message(earlier), failure_exit(earlier), f"{hint} That takes another key."
            )
        self._reach.check_can_fetch(receiver, body)
        goal = goal_for(kind, until) if waits else None
        with self._waits.turn(receiver, goal):
            awaited = goal is not None and goal not in UNDER_WAY
            async with (
                nullcontext(body) if earlier else mailer.preparing(call.caller, receiver, body) as ready
            ):
                is_new = mailer.earlier_try(call.caller, key) is None  # a retry may have overtaken this one
                message = mailer.send(
                    call.caller, receiver, kind, ready, urgent=now, key=key, tell=waits, awaited=awaited
                )
            if waits:
                return await self._waits.for_message(call, message, until, timeout, is_new=is_new)
        return self._report(await self._waits.for_relay(call, message, is_new=is_new))

    async def reply(self, call: Call, id: str) -> Answer:
        mailer, original = self._mail.mailer, self._find(call, id)
        self._reach.check_can_fetch(original.sender, call.body)
        async with mailer.preparing(call.caller, original.sender, check_body(call.body)) as ready:
            message = mailer.reply(call.caller, self._ledger[original.id], ready)
        return self._report(await self._waits.for_relay(call, message, is_new=True))

    async def notify(self, call: Call) -> Answer:
        return self._report(
            self._mail.mailer.send(call.caller, THE_PERSON, MessageKind.NOTICE, check_body(call.body))
        )

    async def message(
        self, call: Call, id: str, body: bool, wait: bool, until: str | None, timeout: float
    ) -> Answer:
        if self._ledger.get(id) is None and (request := self._ledger.with_lost_reply(id)):
            self._check_involved(call, request)
            return await self._remote.run(call, request.receiver.host, "lost_reply", {"id": id})
        message = self._find(call, id)
        if wait or until:
            with self._waits.turn(message.receiver, goal_for(message.kind, until)):
                return await self._waits.for_message(call, message, until, timeout, with_body=body)
        return self._report(message, with_body=body)

    async def lost_reply(self, call: Call, id: str) -> Answer:
        reply = self._ledger[id]
        if reply.receiver.host != call.caller.host:
            raise LongwireError("not_allowed", "That reply was meant for another host.")
        return Answer(self._views.message(reply, with_body=True))

    async def messages(self, call: Call, agent: str | None, status: str | None, last: int | None) -> Answer:
        parties = [] if call.caller.is_person else [call.caller.address]
        if agent is not None:
            parties.append(
                Party.of(await self._targets.resolve(agent, call.caller, even_if_revoked=True)).address
            )
        views: list[MessageView] = []
        for message in self._ledger.newest(parties, status):
            if len(views) == last:
                break
            if last is None and len(views) == limits.MAX_LISTED:
                hint = (
                    f"These are the newest {len(views):,}. For older ones, use --agent, --status or --last."
                )
                return Answer(views[::-1], hint=hint)
            views.append(self._views.message(message))
            if len(views) % 100 == 0:
                await asyncio.sleep(0)  # for deliveries
        return Answer(views[::-1])

    async def inbox(self, call: Call) -> Answer:
        await self._mail.gate.before_handover(call.caller.address)
        unread, size = list(self._mail.gate.next_for(call.caller.address)), 0

        def fits(message: Message) -> bool:
            nonlocal size
            return (size := size + message.size) <= limits.MAX_INBOX

        taken = list(takewhile(fits, unread))
        result = [self._views.handed_over(message) for message in taken]
        hint = "There are more. Run `longwire inbox` again." if len(taken) < len(unread) else None
        return Answer(result, hint=hint, handover=self._mail.gate.begin(taken))

    async def release(self, call: Call, target: Card) -> Answer:
        return Answer(
            {"released": [self._views.message(each) for each in self._mail.loop_guard.release(target)]}
        )

    async def cancel(self, call: Call, id: str) -> Answer:
        message = self._find(call, id)
        is_sender = message.sender.address == call.caller.address
        if not is_sender and not call.caller.is_person:
            raise LongwireError("not_allowed", "Only its sender, or a person, may cancel a message.")
        with self._ledger.transaction():
            self._mail.withdrawals.withdraw(message, Reason.CANCELLED)
            if is_sender and message.status in UNDER_WAY:
                self._ledger.note(message.id, told=Status.NOT_DELIVERED)
        if self._account.state_of(message.receiver.host) == "online":
            await self._events.until(
                lambda: self._ledger[message.id].status not in UNDER_WAY, message.id, timeout=_CANCEL_PATIENCE
            )
        message = self._ledger[message.id]
        if (
            message.status not in (*UNDER_WAY, Status.NOT_DELIVERED)
            and message.reason is not Reason.CANCELLED
        ):
            raise LongwireError(
                "too_late", f"That message is {message.status}, so it can't be taken back. Send a correction."
            )
        return self._report(message)

    def _find(self, call: Call, id: str) -> Message:
        return self._check_involved(call, self._ledger.find(id))

    def _check_involved(self, call: Call, message: Message) -> Message:
        if call.caller.is_person or call.caller.address in (message.sender.address, message.receiver.address):
            return message
        raise LongwireError("not_allowed", "That message is between others. `longwire messages` lists yours.")

    def _report(self, message: Message, *, with_body: bool = False) -> Answer:
        host, hint = self._account.name_of(message.receiver.host), None
        name = self._account.qualify(message.receiver.label, message.receiver.host)
        card = self._mail.outcomes.receiver_of(message)
        if message.status in FAILED:
            hint = explain_failure(message)
        elif message.failure and message.status is Status.DELIVERED:
            hint = explain_turn(message.failure, name)
        elif message.withdrawn and message.status in UNDER_WAY:
            hint = f"Cancelling has been asked for, and {host} decides when it hears of it."
        elif message.held:
            hint = "The loop guard holds it, and the person has been told. End your turn."
        elif message.status is Status.COLLECTED and card and card.stall:
            hint = explain_stall(card.stall, name)
        elif message.status is Status.PENDING:
            hint = "The relay hasn't accepted it yet. It is safe on this host, which keeps trying."
        elif message.status is Status.QUEUED and message.receiver_offline:
            hint = f"{host} looked offline. The relay holds the message for it until it expires."
        return Answer(self._views.message(message, with_body=with_body), hint=hint)
