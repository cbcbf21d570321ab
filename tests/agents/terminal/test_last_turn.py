"""How a turn ended, for an agent that keeps its history as Claude Code does."""

import pytest
from msgspec.structs import replace

from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.verdicts import Outcome
from tests.agents.terminal.rig import KINDS, frame

KIND = replace(KINDS["boxed"], transcript="claude")


def write(agent, text, status=None):
    row = {"type": "assistant", "message": {"content": text, "stop_reason": "end_turn"}}
    error = {"isApiErrorMessage": True, "apiErrorStatus": status} if status else {}
    agent.note(row | error)


async def start(agent):
    await agent.script("--box", "--busy-while", agent.folder / "busy", kind=KIND)


async def begin_turn(agent):
    (agent.folder / "busy").touch()
    await agent.until_hold("working")


async def end_turn(agent):
    (agent.folder / "busy").unlink()
    await agent.until(lambda: agent.driver.state.status != "working")
    return agent.driver.state


async def turn(agent, text, status=None):
    await begin_turn(agent)
    write(agent, text, status)
    return await end_turn(agent)


@pytest.mark.parametrize(
    ("code", "status", "hold"), [(400, "idle", None), (401, "blocked", None), (429, "paused", "paused")]
)
async def test_a_failure_gives_the_status_and_outlasts_the_daemon(agent, code, status, hold):
    await start(agent)
    state = await turn(agent, "no", code)
    assert (state.status, agent.hold, state.ending) == (status, hold, Ending(failure=Failure("no", code)))

    await agent.lose_daemon()
    await agent.reconnect(last_status=state.status)
    assert agent.driver.state == state

    await agent.driver.unpause()
    submission = agent.begin(frame("again"))
    await agent.until(lambda: agent.prompts and agent.hold == "working")
    assert agent.driver.state.ending is None
    write(agent, "yes")
    assert await agent.outcome(submission) == Outcome.TAKEN
    await agent.until(lambda: agent.driver.state.ending == Ending("yes"))
    assert agent.driver.state.status == "idle"


async def test_a_turn_is_not_over_until_a_late_history_has_its_end(agent):
    await start(agent)
    await turn(agent, "the first")
    await begin_turn(agent)
    (agent.folder / "busy").unlink()
    await agent.until(lambda: agent.driver._monitor.shown.status == "idle")
    assert agent.hold == "working"
    write(agent, "no", 429)
    await agent.until_hold("paused")
    assert agent.statuses[-2:] == ["working", "paused"]


async def test_an_ending_from_before_the_launch_does_not_count(agent):
    write(agent, "no", 429)
    await start(agent)
    await begin_turn(agent)
    state = await end_turn(agent)
    assert (state.status, state.ending) == ("idle", None)


async def test_a_limit_that_is_over_stays_so_under_the_next_daemon(agent):
    await start(agent)
    await turn(agent, "no", 429)
    await agent.driver.unpause()
    await agent.lose_daemon()
    await agent.reconnect(last_status=agent.driver.state.status)
    await agent.driver._monitor.last_turn._search
    assert (agent.hold, agent.driver.state.ending) == (None, None)


async def test_a_turn_that_passed_without_a_daemon_counts(agent):
    await start(agent)
    await agent.lose_daemon()
    write(agent, "no", 429)
    await agent.reconnect(last_status=agent.driver.state.status)
    await agent.until_hold("paused")


async def test_a_hook_comes_before_the_history(agent):
    await start(agent)
    await begin_turn(agent)
    write(agent, "written")
    agent.driver.on_event(
        HookEvent("Stop", "stop", ending=Ending("heard"), background=("make",), mode="edit")
    )
    state = await end_turn(agent)
    assert (state.ending, state.background, state.mode) == (Ending("heard"), ("make",), "edit")


async def test_a_turn_that_keeps_failing_is_ended_with_that_failure(agent):
    failing = replace(KIND.rules[1], name="it kept failing", ending="failed")
    kind = replace(KIND, rules=(failing, *KIND.rules), retry_patience=0.2)
    await agent.script("--box", "--busy-while", busy := agent.folder / "busy", kind=kind)
    busy.touch()
    ending = await agent.until(lambda: agent.driver.state.ending)
    assert (ending.failure.text, ending.failure.cause, agent.hold) == ("it kept failing", "passing", None)
