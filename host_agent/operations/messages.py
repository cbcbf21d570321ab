"""Sending, replying, waiting and reading messages."""

from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile

from host_agent.access.party import THE_PERSON, Party
from host_agent.access.targets import Targets
from host_agent.agents.card import SETTLED
from host_agent.base.text import check_body
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.mail.message import Message, Stage
from host_agent.mail.notices import explain_failure
from host_agent.mail.waiting import Ending, Goal, goal_for
from host_agent.operations.call import NOT_DELIVERED, STILL_WAITING, UNCONFIRMED, Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from shared import limits
from shared.errors import LongwireError
from shared.status import FAILED, UNDER_WAY, MessageKind, Reason, Status

_RELAY_PATIENCE = 1.8
_CANCEL_PATIENCE = 3.0
_MAX_INBOX = 2 * limits.MAX_BODY


class MessageOperations:
    def __init__(self, mail: Mail, targets: Targets, views: Views, remote: Remote, network: Network) -> None:
        self._mail = mail
        self._ledger = mail.ledger
        self._targets = targets
        self._views = views
        self._remote = remote
        self._account = network.account
        self._link = network.link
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
        earlier = self._mail.post.earlier_try(call.caller, key)
        receiver = earlier.receiver if earlier else Party.of(await self._targets.resolve(target, call.caller))
        kind = earlier.kind if earlier else MessageKind.REQUEST if ask else MessageKind.NOTICE
        with self._turn_to_wait(receiver, goal_for(kind, until) if waits else None):
            message = self._mail.post.send(call.caller, receiver, kind, body, urgent=now, key=key, tell=waits)
            if waits:
                return await self._wait(call, message, until, timeout, is_new=earlier is None)
        return self._report(await self._hand_to_relay(call, message, is_new=earlier is None))

    async def reply(self, call: Call, id: str) -> Answer:
        message = self._mail.post.reply(call.caller, self._find(call, id), check_body(call.body))
        return self._report(await self._hand_to_relay(call, message, is_new=True))

    async def notify(self, call: Call) -> Answer:
        return self._report(
            self._mail.post.send(call.caller, THE_PERSON, MessageKind.NOTICE, check_body(call.body))
        )

    async def message(
        self, call: Call, id: str, body: bool, wait: bool, until: str | None, timeout: float
    ) -> Answer:
        if self._ledger.get(id) is None and (request := self._ledger.with_lost_reply(id)):
            self._check_involved(call, request)
            return await self._remote.run(
                call, request.receiver.host, "lost_reply", {"id": id}, changes_agents=False
            )
        message = self._find(call, id)
        if wait or until:
            with self._turn_to_wait(message.receiver, goal_for(message.kind, until)):
                return await self._wait(call, message, until, timeout, with_body=body)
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
        return Answer(
            [self._views.message(message) for message in self._ledger.search(parties, status, last)]
        )

    async def inbox(self, call: Call) -> Answer:
        unread, size = list(self._mail.gate.next_for(call.caller.address)), 0

        def fits(message: Message) -> bool:
            nonlocal size
            return (size := size + message.size) <= _MAX_INBOX

        taken = list(takewhile(fits, unread))
        result = [self._views.message(message, with_body=True) | _HANDED_OVER for message in taken]
        hint = "There are more. Run `longwire inbox` again." if len(taken) < len(unread) else None
        return Answer(result, hint=hint, handover=self._mail.gate.begin(taken))

    async def cancel(self, call: Call, id: str) -> Answer:
        message = self._find(call, id)
        is_sender = message.sender.address == call.caller.address
        if not is_sender and not call.caller.is_person:
            raise LongwireError("not_allowed", "Only its sender, or a person, may cancel a message.")
        with self._ledger.transaction():
            self._mail.withdrawals.withdraw(message, Reason.CANCELLED)
            if is_sender and message.status in UNDER_WAY:
                self._ledger.change(message.id, told=Status.NOT_DELIVERED)
        if self._account.state_of(message.receiver.host) == "online":
            await self._events.until(
                lambda: self._ledger[message.id].status not in UNDER_WAY, message.id, timeout=_CANCEL_PATIENCE
            )
        message = self._ledger[message.id]
        if message.status not in (*UNDER_WAY, Status.NOT_DELIVERED):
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

    def _turn_to_wait(self, receiver: Party, goal: Goal | None) -> AbstractContextManager[None]:
        return self._mail.waiters.settling(receiver) if goal in SETTLED else nullcontext()

    async def _hand_to_relay(self, call: Call, message: Message, *, is_new: bool) -> Message:
        """It is safe already. This only makes the status that the sender sees more useful."""
        if message.status is not Status.PENDING:
            return message

        def is_decided() -> bool:
            current = self._ledger.get(message.id)
            return current is None or current.status is not Status.PENDING or self._link.problem is not None

        with self._mail.outbox.refusable(message.id) if is_new else nullcontext():
            await call.tell({"accepted": message.id})
            await self._events.until(is_decided, message.id, "link", timeout=_RELAY_PATIENCE)
        if current := self._ledger.get(message.id):
            return current
        raise LongwireError(
            "mailbox_full",
            f"The relay holds all that it may for {self._account.name_of(message.receiver.host)}, "
            "so nothing was "
            "queued. Send again once that host has collected its messages.",
        )

    async def _wait(
        self,
        call: Call,
        message: Message,
        until: str | None,
        timeout: float,
        *,
        is_new: bool = False,
        with_body: bool = False,
    ) -> Answer:
        goal, is_sender = goal_for(message.kind, until), message.sender.address == call.caller.address
        wants_reply = is_sender and goal is Status.REPLIED
        # Someone who names a message's status is asking about the message, and not about its agent.
        heed_agent = until is None or not isinstance(goal, Status)
        with self._mail.waiters.sender_of(message.id, for_reply=wants_reply) if is_sender else nullcontext():
            if is_new:
                await self._hand_to_relay(call, message, is_new=True)
            await call.tell({"accepted": message.id})
            ending = await call.while_connected(
                self._mail.waiting.wait(message, goal, timeout, heed_agent=heed_agent)
            )
            message = self._ledger[message.id]
            if is_sender and ending is Ending.FAILED:
                self._ledger.change(message.id, told=message.status)
            result = self._views.message(message, with_body=with_body)
            handover = self._take_reply(message) if wants_reply and ending is Ending.REACHED else []
        if handover:
            result["reply"] |= _HANDED_OVER
        status, hint = self._explain(message, ending, settles=until is None and goal in SETTLED)
        card = self._mail.waiting.receiver_of(message)
        result |= {"agent_status": card.status if card else None, "hint": hint}
        return Answer(result, status, hint, handover)

    def _take_reply(self, request: Message) -> list[str]:
        reply = self._ledger.get(request.reply) if request.reply else None
        is_free = reply and reply.stage is Stage.AT_GATE and not reply.submission
        return self._mail.gate.begin([reply]) if reply and is_free else []

    def _explain(self, message: Message, ending: Ending, *, settles: bool) -> tuple[int, str | None]:
        name = f"{message.receiver.label}@{self._account.name_of(message.receiver.host)}"
        go_on = f"Don't send it again; to go on waiting, run `longwire message {message.id} --wait`."
        match ending:
            case Ending.REACHED:
                return 0, None
            case Ending.FAILED:
                status = NOT_DELIVERED if message.status is Status.NOT_DELIVERED else UNCONFIRMED
                return status, explain_failure(message)
            case Ending.BLOCKED:
                is_over = settles and message.status not in UNDER_WAY
                hint = f"{name} is blocked at a dialog, which `longwire read {name}` shows. {go_on}"
                return 0 if is_over else STILL_WAITING, hint
            case Ending.EXITED:
                return STILL_WAITING, f"{name} has exited; `longwire resume {name}` starts it again. {go_on}"
            case Ending.REPLY_LOST:
                fetch = f"`longwire message {message.lost_reply} --body`"
                return (
                    NOT_DELIVERED,
                    f"It was answered, but the reply expired on its way. Fetch it with {fetch}.",
                )
            case Ending.TIMED_OUT:
                return STILL_WAITING, f"The wait timed out, and the message is {message.status}. {go_on}"

    def _report(self, message: Message, *, with_body: bool = False) -> Answer:
        host, hint = self._account.name_of(message.receiver.host), None
        if message.status in FAILED:
            hint = explain_failure(message)
        elif message.withdrawn and message.status in UNDER_WAY:
            hint = f"Cancelling has been asked for, and {host} decides when it hears of it."
        elif message.status is Status.PENDING:
            hint = "The relay hasn't accepted it yet. It is safe on this host, which keeps trying."
        elif message.status is Status.QUEUED and message.receiver_offline:
            hint = f"{host} looked offline. The relay holds the message for it until it expires."
        return Answer(self._views.message(message, with_body=with_body), hint=hint)


_HANDED_OVER = {"status": Status.DELIVERED, "waiting_for": None}
