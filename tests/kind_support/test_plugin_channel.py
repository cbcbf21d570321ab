"""The daemon's end of a plugin's line, against posts that get lost or overtake each other."""

import asyncio
import itertools
import os
import tempfile

import aiohttp
import pytest

from host_agent.kind_support.plugins.channel import PluginChannel
from host_agent.kind_support.verdicts import Outcome, Refusal


class Line:
    def __init__(self, channel, session):
        self.channel, self._session, self._numbers = channel, session, itertools.count(1)

    async def post(self, *, listens=False, receipts=None, number=None, shown_at=1, **statement):
        report = {
            "number": number or next(self._numbers),
            "statement": {"run": "one"} | statement,
            "receipts": receipts or {},
            "shown_at": shown_at,
            "listens": listens,
        }
        async with self._session.post("http://longwire/", json=report) as answer:
            return await answer.json()

    async def hand_over(self, submission):
        await self.post()
        verdict = asyncio.create_task(self.channel.submit(submission, "text", now=False))
        assert [order["id"] for order in await self.post(listens=True)] == [submission]
        return verdict

    async def settle(self, verdict, **more):
        listening = asyncio.create_task(self.post(listens=True, **more))
        try:
            return await verdict
        finally:
            listening.cancel()


@pytest.fixture
async def line():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        channel = PluginChannel(path := f"{folder}/socket", lambda: None)
        running = asyncio.create_task(channel.run())
        while not os.path.exists(path):
            await asyncio.sleep(0)
        async with aiohttp.ClientSession(connector=aiohttp.UnixConnector(path)) as session:
            yield Line(channel, session)
        running.cancel()
        await asyncio.wait([running])


async def test_an_order_that_the_plugin_never_read_is_not_taken(line):
    assert await line.settle(await line.hand_over("a")) is Outcome.NOT_TAKEN


async def test_a_post_from_before_the_order_says_nothing_of_it(line):
    verdict = await line.hand_over("a")
    stale = asyncio.create_task(line.post(listens=True, number=1))
    await line.post()
    assert not verdict.done()
    assert await line.settle(verdict, receipts={"a": {"outcome": "refused", "reason": "no"}}) == Refusal("no")
    stale.cancel()


async def test_a_new_daemon_learns_what_became_of_a_submission(line):
    await line.post(receipts=(receipts := {"a": {"outcome": "taken"}}))
    assert await line.settle(line.channel.recover("a"), receipts=receipts) is Outcome.TAKEN
    assert await line.channel.recover("b") is Outcome.NOT_TAKEN


async def test_neither_an_older_post_nor_a_conversation_out_of_sight_gives_the_status(line):
    await line.post(number=2, working=True)
    await line.post(number=1)
    await line.post(run="other", shown_at=None)
    assert (line.channel.statement.run, line.channel.statement.working) == ("one", True)
