"""Three weeks of a host's past, written straight into its database."""

import os
import random
import sqlite3
from contextlib import closing

from host_agent.access.party import Party
from host_agent.agents.card import Card, Setup
from host_agent.agents.registry import Agent
from host_agent.base.clock import now
from host_agent.base.home import Home
from host_agent.mail.message import Message
from shared import limits
from shared.codec import encode
from shared.status import AgentStatus, MessageKind, Reason, Status

SPAN = 21 * limits.DAY
BODY = b"The parser's tests pass on my branch. Please review it, and tell me if the error texts will do. " * 2


def fill(host, agent_count, message_count):
    """The agents have exited. Each message has its body, and the event of its last change."""
    chance = random.Random(0)
    agents = [_agent(chance, number, str(host.work)) for number in range(agent_count)]
    with closing(sqlite3.connect(Home(str(host.home)).database, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN"
        )
        database.executemany("INSERT INTO agents VALUES (?, ?)", [(a.card.id, encode(a)) for a in agents])
        database.executemany(
            "INSERT INTO messages (id, sender, receiver, status, deadline, record, seq, owes_word)"
            " VALUES (?, ?, ?, ?, ?, ?, 0, 0)",
            _messages(chance, [Party.of(agent.card) for agent in agents], message_count),
        )
        database.execute("INSERT INTO bodies (message, body) SELECT number, ? FROM messages", [BODY])
        database.execute(
            "INSERT INTO events (time, type, task, subject, data)"
            " SELECT deadline - ?, 'message', 'main', id, record FROM messages ORDER BY number",
            [limits.MESSAGE_TTL],
        )
        database.execute("COMMIT")
        database.execute("PRAGMA journal_mode = WAL")
    with open(Home(str(host.home)).database, "rb") as file:
        os.fsync(file.fileno())  # or the first commit would wait for all of it


def _agent(chance, number, folder):
    card = Card(
        id=chance.randbytes(16).hex(),
        name=f"agent{number}",
        kind="generic",
        interface="terminal",
        cwd=folder,
        created_at=now() - SPAN + number,
        status=AgentStatus.EXITED,
        hold="exited",
        exit_code=0,
        exited_at=now() - limits.DAY,
    )
    return Agent(card, Setup(token=chance.randbytes(16).hex(), creator="here/person", args=["cat"]))


def _messages(chance, parties, count):
    """A fifth are from the first party, and one in a hundred failed."""
    start = now() - SPAN
    for number in range(count):
        sender, receiver = chance.choice(parties) if number % 5 else parties[0], chance.choice(parties)
        created_at, has_failed = start + SPAN * number // count, number % 100 == 1
        message = Message(
            id=chance.randbytes(16).hex(),
            kind=MessageKind.NOTICE,
            sender=sender,
            receiver=receiver,
            task="main",
            size=len(BODY),
            created_at=created_at,
            deadline=created_at + limits.MESSAGE_TTL,
            status=Status.NOT_DELIVERED if has_failed else Status.DELIVERED,
            stage=None,
            reason=Reason.CANCELLED if has_failed else None,
            failed_at=created_at * has_failed,
            at_gate_since=created_at,
        )
        yield (
            message.id,
            sender.address,
            receiver.address,
            message.status.value,
            message.deadline,
            encode(message),
        )
