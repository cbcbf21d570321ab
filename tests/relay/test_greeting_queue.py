"""Hosts that dial together wait in line, and only those that still wait are served."""

import asyncio

from websockets.asyncio.client import connect

from relay import metrics
from relay.store.backend import OneServer
from shared import limits, wire
from shared.urls import CONNECT_PATH
from tests.support.wire_client import patiently


async def test_the_queue_sheds_who_left_or_waited_too_long_and_serves_the_rest(inner_relay, monkeypatch):
    real, asked, answering = OneServer.now, [], asyncio.Event()

    async def slow(backend):
        asked.append(backend)
        await answering.wait()
        return await real(backend)

    async def dial():
        return await connect(inner_relay.url + CONNECT_PATH, proxy=None)

    async def first_word(socket):
        return wire.read_response(await patiently(socket.recv()))[0]

    monkeypatch.setattr(OneServer, "now", slow)
    monkeypatch.setattr(limits, "GREETED_AT_ONCE", 2)
    sockets, before = [await dial() for _ in range(4)], metrics.turned_away.labels("busy")._value.get()
    for _ in range(3):
        (await dial()).transport.abort()

    monkeypatch.setattr(limits, "GREETING_WAIT", 50)
    async with await dial() as late:
        assert (await first_word(late)).code == "retry"
    assert metrics.turned_away.labels("busy")._value.get() == before + 1
    assert len(asked) == 2  # for the first host's round, and for its greeting

    answering.set()
    for socket in sockets:  # none has said a word, and yet all pass
        assert isinstance(await first_word(socket), wire.Hello)
    assert len(asked) == 3 + len(sockets)  # rounds of one, two and one
    for socket in sockets:
        await socket.close()
