"""The driver on each real agent, against the mock model."""

import subprocess
import threading
from pathlib import Path

import pytest

from host_agent.agents.driver import Outcome
from host_agent.kinds.launch import LaunchRequest, plan_launch
from tests.agents.terminal.rig import KINDS, frame
from tests.support.mock_model import MockModel, Say, Shell
from tests.support.real_agents import VERSIONS, prepare

pytestmark = [pytest.mark.parametrize("name", VERSIONS), pytest.mark.timeout(600)]


@pytest.fixture
def model():
    with MockModel() as model:
        yield model


async def start(agent, name, root, model, trusted=True):
    """With no hooks: they would only help, and the screen must be enough."""
    kind, cwd = KINDS[name], root / "work"
    cwd.mkdir()
    if name == "codex":  # it asks for trust only in a repository
        subprocess.run(["git", "init", "-q", cwd], check=True)
    setup = prepare(name, root / "home", cwd, model.url, trusted)
    places = {"folder": str(agent.folder), "bodies_folder": str(agent.folder), "cwd": str(cwd)}
    request = LaunchRequest(
        model=setup.model,
        mode="ask" if "ask" in kind.arguments.modes else None,
        env=setup.env,
        longwire="/usr/bin/true",
        mcp=False,
        **places,
    )
    launch = plan_launch(kind, request)
    for path, text in launch.files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    await agent.spawn(launch.argv, kind, env=setup.env | launch.env, cwd=cwd)
    return cwd


async def deliver_to_model(agent, model, body):
    assert await agent.deliver(frame(body)) == Outcome.TAKEN, agent.driver.text(40)
    last_line = body.splitlines()[-1]
    turn = await agent.until(lambda: next((turn for turn in model.turns if last_line in turn.text), None), 60)
    assert turn.text.count("[longwire") == 1
    return turn


async def test_it_takes_texts_of_any_shape_and_keeps_a_draft(agent, name, tmp_path, model):
    await start(agent, name, tmp_path, model)
    await deliver_to_model(agent, model, "one short line")
    await deliver_to_model(agent, model, "two\nlines, the second " + "wrapped 日本語 " * 12 + "here")
    lines = [f"line {number} of a long text" for number in range(2000)]
    turn = await deliver_to_model(agent, model, "\n".join(lines))
    assert all(line in turn.text for line in lines)

    await agent.until_hold(None)
    agent.type(b"half a sentence")
    await agent.until_hold("draft")
    await agent.lose_daemon()
    await agent.reconnect()
    await agent.until_hold("draft")
    assert await agent.submit(frame("too early")) == Outcome.NOT_TAKEN
    await agent.driver.press(list(agent.kind.clear_keys))
    turn = await deliver_to_model(agent, model, "after the draft")
    assert "half a sentence" not in turn.seen and "too early" not in turn.seen


async def test_an_approval_holds_messages_until_a_person_answers(agent, name, tmp_path, model):
    command = Shell("touch approved", escalate=True)
    model.script = lambda turn: command if "run it" in turn.text and not turn.tool_result else Say("ok")
    cwd = await start(agent, name, tmp_path, model)
    await deliver_to_model(agent, model, "run it")
    await agent.until(lambda: agent.driver.state.dialog == "approval", 60)
    assert await agent.submit(frame("1"), now=True) == Outcome.NOT_TAKEN
    assert not (cwd / "approved").exists()
    await agent.driver.answer(True, None)
    await agent.until((cwd / "approved").exists)
    await deliver_to_model(agent, model, "afterwards")


async def test_it_takes_a_message_after_an_interrupt(agent, name, tmp_path, model):
    release = threading.Event()
    model.script = lambda turn: Say("ok" if "afterwards" in turn.text else f"{release.wait(120)}")
    try:
        await start(agent, name, tmp_path, model)
        await deliver_to_model(agent, model, "think for long")
        await agent.until(
            lambda: agent.hold == "working" and agent.driver.state.signal != "a prompt was submitted"
        )
        assert await agent.submit(frame("too early")) == Outcome.NOT_TAKEN
        await agent.driver.interrupt()
        await agent.until(lambda: agent.hold in (None, "draft"))
        if agent.hold:  # it put the prompt back into the box, for the person to edit
            await agent.driver.press(list(agent.kind.clear_keys))
        assert await agent.deliver(frame("afterwards")) == Outcome.TAKEN
        await agent.until(lambda: "afterwards" in model.turns[-1].text)
    finally:
        release.set()


async def test_a_first_run_dialog_holds_messages_until_a_person_answers(agent, name, tmp_path, model):
    if name == "opencode":
        pytest.skip("it asks nothing in a new folder")
    await start(agent, name, tmp_path, model, trusted=False)
    await agent.until(lambda: agent.hold in ("blocked", None), 90)
    assert agent.hold == "blocked"
    assert await agent.submit(frame("too early")) == Outcome.NOT_TAKEN
    await agent.driver.answer(name != "aider", None)  # aider offers to create a repository
    await deliver_to_model(agent, model, "afterwards")
