"""Each real agent over ACP, on the mock model."""

import shlex

import pytest

from tests.real_agents.script import Script, reply_as_told
from tests.support.mock_model import MockModel, Shell
from tests.support.real_agents import prepare
from tests.support.servers import wait_until


@pytest.fixture
def model():
    with MockModel() as model:
        model.script = Script()
        yield model
        model.script.close()


def install(kind, host, model):
    env = prepare(kind, host.folder, host.work, model.url).env
    host.env |= env
    # A resumed agent gets the login shell's environment.
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    (host.folder / ".profile").write_text(exports)


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_it_replies_unasked_waits_for_approval_and_resumes(kind, model, host):
    install(kind, host, model)
    model.script.on("ping", reply_as_told("pong"), Shell("touch made", escalate=True))
    host.json("start", "ada", "--kind", kind, "--interface", "chat", "--mode", "ask")

    assert host.json("send", "ada", "ping", "--ask", "--wait", "--timeout", 60)["reply"]["body"] == "pong"
    host.json("wait", "ada", "--until", "blocked", "--timeout", 60)
    asked = host.json("explain", "ada")
    assert asked["dialog"] == "approval" and "touch made" in asked["request"]
    assert not (host.work / "made").exists()
    host.json("approve", "ada", "--seen", asked["seen"])
    host.json("wait", "ada", "--until", "done", "--timeout", 60)
    wait_until((host.work / "made").exists, "the approved command")

    host.json("stop", "ada")
    host.json("resume", "ada")
    host.json("send", "ada", "again", "--wait", "--timeout", 60)
    assert "finished ping" in model.wait_for(lambda turn: "again" in turn.text).seen
    entries = host.json("transcript", "ada")["entries"]
    assert [entry["role"] for entry in entries if entry["role"] != "assistant"] == [
        "user",
        "tool",
        "tool",
        "user",
    ]
    assert sum("finished ping" in entry["text"] for entry in entries) == 1
