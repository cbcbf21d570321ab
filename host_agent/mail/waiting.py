"""Waiting on a message: for a status, for its reply, or for the end of the turn that it started."""

import asyncio
from enum import Enum, auto

from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.link.account import Account
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.store.events import EventLog
from shared.status import FAILED, AgentStatus, MessageKind, Status, has_reached

Goal = Status | AgentStatus

# An agent's last reply and the news of its exit travel apart, and either may come first.
_LAST_WORDS = 2.0


class Ending(Enum):
    REACHED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    BLOCKED = auto()
    EXITED = auto()
    REPLY_LOST = auto()


def goal_for(kind: MessageKind, until: str | None) -> Goal:
    if until is None:
        return Status.REPLIED if kind is MessageKind.REQUEST else AgentStatus.IDLE
    return Status(until) if until in tuple(Status) else AgentStatus(until)


class Waiting:
    def __init__(self, ledger: Ledger, directory: Directory, account: Account, events: EventLog) -> None:
        self._ledger = ledger
        self._directory = directory
        self._account = account
        self._events = events

    def receiver_of(self, message: Message) -> Card | None:
        return self._directory.get(message.receiver.host, message.receiver.id)

    async def wait(self, message: Message, goal: Goal, timeout: float, *, heed_agent: bool) -> Ending:
        """With `heed_agent`, it also ends when the receiver can get no further without a person."""
        receiver, loop = message.receiver, asyncio.get_running_loop()
        card, ending, deadline = (
            self.receiver_of(message),
            Ending.TIMED_OUT,
            loop.time() + timeout,
        )
        with self._events.watch(message.id, receiver.id) as changes:
            while True:
                message = self._ledger[message.id]
                if verdict := _judge(message, card, goal):
                    return verdict
                if heed_agent and card and self._account.state_of(card.host) == "online":
                    if card.status is AgentStatus.BLOCKED:
                        return Ending.BLOCKED
                    if card.status is AgentStatus.EXITED and ending is not Ending.EXITED:
                        ending, deadline = Ending.EXITED, min(deadline, loop.time() + _LAST_WORDS)
                try:
                    async with asyncio.timeout_at(deadline):
                        change = await changes.get()
                except TimeoutError:
                    return ending
                if change.subject == receiver.id:
                    card = change.data


def _judge(message: Message, card: Card | None, goal: Goal) -> Ending | None:
    if isinstance(goal, Status) and has_reached(message.status, goal) and message.status not in FAILED:
        return Ending.REACHED
    if message.status in FAILED:
        return Ending.FAILED
    if goal is Status.REPLIED and message.lost_reply:
        return Ending.REPLY_LOST
    if isinstance(goal, Status) or not has_reached(message.status, Status.DELIVERED):
        return None
    if goal in (AgentStatus.IDLE, AgentStatus.DONE):
        return Ending.REACHED if card is None or _turn_is_over(message, card) else None
    return Ending.REACHED if goal is AgentStatus.WORKING or (card and card.status is goal) else None


def _turn_is_over(message: Message, card: Card) -> bool:
    """By count, so that a turn which began and ended between two looks is not missed."""
    return card.turns >= (card.current_turn if message.turn is None else message.turn)
