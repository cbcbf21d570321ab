"""`longwire events` never skips an event without saying so."""

import asyncio
from contextlib import closing
from unittest.mock import Mock

import pytest

from host_agent.access.party import THE_PERSON
from host_agent.features.setup import events
from host_agent.features.setup.commands import FollowEvents
from host_agent.link.relay_link import LinkChanged
from host_agent.operations.call import Call
from host_agent.operations.files import FileChannel
from shared import limits
from shared.errors import LongwireError


async def test_a_reader_is_told_when_one_burst_was_more_than_it_may_have_unread(monkeypatch):
    monkeypatch.setattr(limits, "UNREAD_EVENTS", 3)
    operations = events.EventOperations(Mock(), Mock())
    with closing(Call(THE_PERSON, FileChannel(None, None))) as call:
        following = asyncio.create_task(operations.events(call, FollowEvents(follow=True)))
        await asyncio.sleep(0)
        for _ in range(4):
            operations.tell(LinkChanged("connected"))
        with pytest.raises(LongwireError, match="fell 3 events behind"):
            async with asyncio.timeout(5):
                await following
