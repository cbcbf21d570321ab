"""Another host may be of an older or a newer release, so its answer may lack fields or have more."""

from unittest.mock import AsyncMock, Mock

import pytest

from host_agent.access.party import THE_PERSON
from host_agent.features.agents.commands import StopAgent
from host_agent.features.jobs.commands import GiveCommits
from host_agent.operations.call import Call
from host_agent.operations.files import FileChannel
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


def remote_that_gives(result):
    channel = Mock(send=AsyncMock(), receive=AsyncMock(return_value=({"result": result}, b"")))
    calls = Mock(place=AsyncMock(return_value=channel))
    return Remote(calls, Mock(sync=AsyncMock()), *(Mock() for _ in range(6)))


async def test_an_answer_that_is_only_passed_on_is_not_checked():
    call = Call(THE_PERSON, FileChannel(None, None))
    answer = await remote_that_gives({"id": "a", "novelty": 1}).forward(call, "gpu", StopAgent(target="a"))
    call.close()
    assert answer.result == {"id": "a", "novelty": 1}


async def test_an_answer_that_this_host_reads_needs_only_the_required_fields():
    answer = await remote_that_gives({"commit": "abc", "novelty": 1}).ask(
        THE_PERSON, "gpu", GiveCommits(data={})
    )
    assert answer.result == {"commit": "abc", "novelty": 1}


@pytest.mark.parametrize("result", [{}, {"commit": 1}, {"commit": "abc", "leftovers": "all"}, None])
async def test_a_malformed_answer_is_refused_before_it_is_read(result):
    with pytest.raises(LongwireError, match="That host's answer is not valid"):
        await remote_that_gives(result).ask(THE_PERSON, "gpu", GiveCommits(data={}))
