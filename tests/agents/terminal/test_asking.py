"""An approval is shown whole, or can't be approved."""

import pytest
from msgspec.structs import replace

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.hooks import HookEvent
from shared.errors import LongwireError
from tests.agents.terminal.rig import KINDS

KIND = replace(KINDS["boxed"], transcript="claude", dialog_top="^Command:")
LONG = "rm -rf data\n" + "echo a harmless line\n" * 50 + "echo the last line"


async def ask(agent, shown):
    program = (
        r'stty cbreak -echo; printf "Command:\n%s\nAllow this?" "$0"; head -c 1 > answer; clear; sleep 600'
    )
    await agent.spawn(["sh", "-c", program, shown], KIND)
    await agent.until(lambda: agent.driver.dialog_digest())


def note_call(agent, command):
    call = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
    agent.note({"type": "assistant", "message": {"id": "last", "content": [call]}})


@pytest.mark.parametrize("shown", [LONG, "… 50 lines\necho the last line"], ids=["scrolled", "elided"])
async def test_a_part_can_only_be_denied(agent, shown):
    note_call(agent, "another command altogether")
    await ask(agent, shown)
    with pytest.raises(LongwireError, match="Only a part"):
        await agent.driver.answer(True, None)
    await agent.driver.answer(False, None)
    assert (agent.folder / "answer").read_text() == "n"


@pytest.mark.parametrize("source", ["hook", "history"])
async def test_the_agents_data_gives_the_rest_to_whoever_looks_again(agent, source):
    await ask(agent, LONG)
    seen_in_part = agent.driver.dialog_digest()
    if source == "hook":
        agent.driver.on_event(HookEvent("Blocked", "blocked", call=ToolCall("Bash", {"command": LONG})))
    else:
        note_call(agent, LONG)
    assert LONG in agent.driver.dialog_text()
    with pytest.raises(LongwireError, match="has changed"):
        await agent.driver.answer(True, seen_in_part)
    await agent.driver.answer(True, agent.driver.dialog_digest())
    assert (agent.folder / "answer").read_text() == "y"


async def test_calls_that_end_alike_are_all_shown(agent):
    commands = [LONG, LONG.replace("rm -rf", "ls")]
    for command in commands:
        note_call(agent, command)
    await ask(agent, LONG)
    assert all(command in agent.driver.dialog_text() for command in commands)
