"""Hosts that dial together wait in line, and only those that still wait are served."""

import asyncio

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from relay import metrics, turnstile
from relay.store.backend import OneServer
from shared import wire
from shared.urls import CONNECT_PATH
from tests.support.wire_client import eventually, patiently


async def test_the_line_sheds_who_left_or_waited_too_long_and_serves_the_rest(inner_relay, monkeypatch):
    real, asked, answering = OneServer.now, [], asyncio.Event()

    async def slow(backend):
        asked.append(backend)
        await answering.wait()
        return await real(backend)

    async def dial():
        return await connect(inner_relay.url + CONNECT_PATH, proxy=None)

    async def line_up(count):
        before = metrics.connections._value.get()
        dials = [asyncio.create_task(dial()) for _ in range(count)]
        await eventually(lambda: metrics.connections._value.get() == before + count)
        return dials

    monkeypatch.setattr(OneServer, "now", slow)
    staying = await line_up(turnstile.AT_ONCE + 2)
    for leaving in await line_up(3):
        leaving.cancel()
    assert len(asked) == turnstile.AT_ONCE

    monkeypatch.setattr(turnstile, "LONGEST_WAIT", 0.05)
    with pytest.raises(InvalidStatus, match="503"):
        await dial()

    answering.set()
    sockets = await patiently(asyncio.gather(*staying))
    for socket in sockets:  # none has said a word, and yet all have passed
        assert isinstance(wire.read_response(await socket.recv())[0], wire.Hello)
    assert len(asked) == 2 * len(staying)  # for its turn and for its greeting
    for socket in sockets:
        await socket.close()
