"""How long a real daemon takes to collect 10,000 waiting messages, beside 1,000.

Each time a new host with an idle generic agent goes down, and real sealed letters for that agent pile up at
the relay. The clock runs from the daemon's login until the sender has a signed receipt for every one.
"""

import asyncio
import time
from contextlib import closing
from statistics import median

from shared import limits, wire
from shared.codec import pack, unpack
from shared.envelope import seal, unseal
from shared.keys import Purpose
from shared.names import new_id
from shared.payloads import PERSON, Correspondent, Letter, Payload
from shared.status import MessageKind, Status
from shared.tokens import format_token, parse_token
from tests.benchmarks.measuring import Result, at_most
from tests.benchmarks.rows._crowd import servers
from tests.support import wire_client
from tests.support.hosts import Host
from tests.support.wire_client import now

_BODY = b"word " * 51 + b"."
_PATIENCE = 300


def letters(sender, receiver, agent, count):
    deadline, before = now() + limits.HOUR, None
    for seq in range(1, count + 1):
        letter = Letter(
            id=new_id(),
            deadline=deadline,
            kind=MessageKind.NOTICE,
            sender=Correspondent(PERSON, None, PERSON),
            receiver=Correspondent(agent["id"], agent["name"], agent["kind"]),
            task=agent["task"],
            size=len(_BODY),
            created_at=now(),
            seq=seq,
            after=before,
            after_deadline=deadline if before else 0,
        )
        ends = {"sender": sender.keys, "receiver": receiver.keys, "head": sender.roster.head}
        yield seal(Purpose.MAIL, pack(letter, _BODY), id=letter.id, deadline=deadline, **ends)
        before = letter.id


async def until_receipted(sender, receiver, count):
    receipted, began = set(), None
    while len(receipted) < count:
        await asyncio.sleep(0.005)
        pushes, sender.link.pushes = sender.link.pushes, []
        for frame, blob in pushes:
            if isinstance(frame, wire.Presence) and frame.hosts[receiver.id].session:
                began = began or time.perf_counter()
            elif isinstance(frame, wire.Deliver):
                words = unseal(Purpose.MAIL, blob, sender=receiver.keys, receiver=sender.keys)
                for receipt in unpack(words, Payload)[0].receipts:
                    assert receipt.status in (Status.COLLECTED, Status.DELIVERED), receipt
                    receipted.add(receipt.id)
    return time.perf_counter() - began


async def collect(folder, relay, count):
    sender = wire_client.Host("sender")
    await sender.create(parse_token(relay.invite()))
    await sender.login()
    with closing(Host(folder / new_id()[:8], "gpu")) as host:
        agent = host.enroll(format_token(await sender.invite())).start("worker").card
        host.run("down")
        await sender.link.ask(wire.Sync())
        [receiver] = [member for member in sender.roster.active() if member.id != sender.id]
        submit = sender.link.start
        answers = [
            await submit(wire.Submit(tracked=True), each) for each in letters(sender, receiver, agent, count)
        ]
        assert all(isinstance(answer, wire.Stored) for answer in await asyncio.gather(*answers))
        sender.link.pushes.clear()
        with host.spawn("list"):
            async with asyncio.timeout(_PATIENCE):
                seconds = await until_receipted(sender, receiver, count)
    await sender.close()
    return seconds


def measure(folder, quick):
    few = 300 if quick else 1000
    times = {few: [], 10 * few: []}
    with servers(folder) as (_, relay):
        for count in [few, 10 * few] if quick else [few, 10 * few, few, few]:
            times[count].append(asyncio.run(collect(folder, relay, count)))
    short, long = map(median, times.values())
    note = f"{10 * few / long:,.0f} messages a second"
    yield Result(
        f"a backlog of {10 * few:,} messages, collected", long, "s", f"{few:,}", short, at_most(11), note
    )
