"""A real host against a relay of another version, which is this one with its numbers and frames changed."""

import asyncio

import msgspec
import pytest

from relay.connection import peer
from shared import wire
from shared.codec import pack
from shared.tokens import format_token
from tests.support.servers import wait_until


@pytest.fixture
def relay(inner_relay):
    return inner_relay


async def test_a_host_works_with_a_newer_relay_and_else_says_which_to_upgrade(
    world, relay, new_host, monkeypatch
):
    laptop, send, peers = new_host("laptop"), peer.Peer.send, set()

    async def with_novelties(self, frame, blob=b""):
        peers.add(self)
        await send(self, msgspec.to_builtins(frame) | {"novelty": {"of": [2]}}, blob)
        await send(self, {"t": "novelty", "hosts": 1}, b"more")

    def speak(oldest, newest):
        monkeypatch.setattr(wire, "OLDEST_PROTOCOL", oldest)
        monkeypatch.setattr(wire, "PROTOCOL", newest)

    def problem():
        return (laptop.look("status").get("problem") or {}).get("message", "")

    ours, token = wire.PROTOCOL, format_token(world.ticket(relay))
    mismatches = [(ours + 1, "Upgrade this host"), (ours - 1, "Upgrade the relay")]
    for theirs, advice in mismatches:
        speak(theirs, theirs)
        error = await asyncio.to_thread(laptop.refusal, "enroll", token, "--yes")
        assert error["code"] == "protocol_mismatch" and advice in error["message"]

    speak(ours, ours + 1)
    monkeypatch.setattr(peer.Peer, "send", with_novelties)
    await asyncio.to_thread(laptop.enroll, token)
    invite = await asyncio.to_thread(laptop.invite)
    gpu = await asyncio.to_thread(new_host("gpu").enroll, invite)
    agent = await asyncio.to_thread(gpu.start, "coder")
    await asyncio.to_thread(laptop.agent, "coder")
    message = await asyncio.to_thread(laptop.json, "send", "coder@gpu", "still here", "--until", "delivered")
    assert message["status"] == "delivered" and "not connected" not in laptop.log + gpu.log
    await asyncio.to_thread(agent.wait_to_hear, "still here")

    for theirs, advice in mismatches:
        speak(theirs, theirs)
        for each in peers:
            each.end()
        await asyncio.to_thread(wait_until, lambda: advice in problem(), advice)  # noqa: B023
        assert advice in (await asyncio.to_thread(laptop.run, "status")).stdout.decode()


async def test_the_relay_ignores_what_a_newer_host_adds(pair):
    laptop, gpu = pair
    for request in ({"t": "sync"}, {"t": "publish", "feed": "agents", "records": [["a", "MQ==", "third"]]}):
        await laptop.link.socket.send(pack(request | {"novelty": {"of": [2]}}))
    await gpu.link.ask(wire.Follow(feed="agents"))
    assert (await gpu.link.pushed(wire.Records)).records == [wire.Record("a", b"1")]
    assert isinstance(await laptop.link.ask(wire.Sync()), wire.Ok) and not laptop.link.all(wire.Refusal)
