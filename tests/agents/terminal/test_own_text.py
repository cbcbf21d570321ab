"""Our own text in an agent's box: when it is cancelled, refused, or put back."""

import pytest
from msgspec.structs import replace

from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.verdicts import Outcome, Refusal
from tests.agents.terminal.rig import KINDS, frame

HELLO, NEXT = frame("hello"), frame("next")
REFUSAL = {"type": "system", "promptSubmitEnding": {"ending": {"reason": "no secrets"}}}


async def cancel(agent, submission):
    agent.driver.withdraw("one")
    return await agent.outcome(submission)


async def assert_only_the_next_goes_in(agent, *earlier):
    assert await agent.deliver(NEXT) == Outcome.TAKEN
    assert agent.prompts == [*earlier, NEXT]


async def test_a_paste_that_was_never_read_is_taken_back(agent, tmp_path):
    await agent.script("--box", "--frozen-while", frozen := tmp_path / "frozen")
    frozen.touch()
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    assert await cancel(agent, submission) == Outcome.NOT_TAKEN
    frozen.unlink()
    await assert_only_the_next_goes_in(agent)


async def test_text_that_enter_does_not_submit_is_cleared(agent):
    await agent.script("--box", "--swallow-enters", 99)
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    assert await cancel(agent, submission) == Outcome.NOT_TAKEN
    assert (agent.prompts, "hello" in agent.driver.text()) == ([], False)


async def test_text_that_made_the_box_unrecognisable_is_cleared(agent):
    one_row = replace(KINDS["boxed"], box=replace(KINDS["boxed"].box, rest="never"))
    await agent.script("--box", kind=one_row)
    submission = agent.begin(frame("wrapped " * 20), "one")
    await agent.until_hold("not_reading")
    assert await cancel(agent, submission) == Outcome.NOT_TAKEN
    await assert_only_the_next_goes_in(agent)


@pytest.mark.parametrize("restart", [False, True])
async def test_text_behind_a_dialog_is_in_doubt_and_is_cleared_afterwards(agent, restart):
    await agent.script("--box", "--dialog-on-paste", "keep")
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("blocked")
    assert await cancel(agent, submission) == Outcome.UNKNOWN
    if restart:
        await agent.driver.capacity()  # the holder has our saved state once it has replied
        await agent.lose_daemon()
        await agent.reconnect()
    agent.type(b"n")
    await assert_only_the_next_goes_in(agent)
    assert agent.events == ["denied"]


@pytest.mark.parametrize("cancels_first", [False, True])
async def test_a_box_that_a_person_has_added_to_stays_as_it_is(agent, cancels_first):
    await agent.script("--box", "--dialog-on-paste", "keep")
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("blocked")
    if cancels_first:
        await cancel(agent, submission)
    agent.type(b"nmine")
    await agent.until_hold("draft")
    assert await cancel(agent, submission) == Outcome.UNKNOWN
    agent.type(b"\r")
    assert await agent.until(lambda: agent.prompts) == [HELLO + "mine"]


async def test_a_persons_own_paste_is_not_taken_for_ours(agent):
    await agent.script("--box")
    assert await agent.submit(frame("ours\n" * 9)) == Outcome.TAKEN
    agent.type(b"\x1b[200~" + b"mine\n" * 9 + b"\x1b[201~")
    await agent.until_hold("draft")


@pytest.mark.parametrize("restart", [False, True])
async def test_a_hook_that_was_told_of_a_prompt_is_no_receipt(agent, restart):
    await agent.script("--box", "--swallow-enters", 1, kind=replace(KINDS["boxed"], transcript="claude"))
    submission = agent.begin(HELLO, "one")
    await agent.until(lambda: "read" in agent.stages("one"))
    agent.driver.on_event(HookEvent("Prompt", "prompt", prompt=HELLO))
    if restart:
        await agent.lose_daemon()
    agent.note(REFUSAL)
    if restart:
        await agent.reconnect()
    verdict = await (agent.driver.recover("one", HELLO) if restart else agent.outcome(submission))
    assert verdict == Refusal("no secrets")
    await agent.until_hold(None)
    assert (agent.prompts, "hello" in agent.driver.text()) == ([], False)
