"""What a restart and a stop do to the commands that a real agent has started."""

from contextlib import suppress

import psutil
import pytest

from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.support.mock_model import Shell
from tests.support.servers import is_alive

TRAIN = "echo $$ > new && mv new pid\nexec sleep 600\n"


@pytest.fixture
def train(stage):
    """Starts the agent. `train(action)` has its model do that, and gives the process of ./train.sh."""
    (stage.host.work / "train.sh").write_text(f"#!/bin/sh\n{TRAIN}")
    (stage.host.work / "train.sh").chmod(0o755)
    stage.gestures.full_mode(stage)
    stage.start()
    started = []

    def train(action):
        stage.begin_turn(action)
        stage.until((pid := stage.host.work / "pid").exists, "the training to begin")
        started.append(psutil.Process(int(pid.read_text())))
        pid.unlink()
        return started[-1]

    yield train
    for process in started:
        with suppress(psutil.Error):
            process.kill()


@on_stage(kinds=["claude", "codex", "gemini", "opencode"])
def test_detached_work_outlives_a_restart_and_a_stop_and_nothing_else_does(stage, train):
    training = train(Shell("python3 -c 'import os; os.setsid(); os.system(\"./train.sh &\")' >log 2>&1"))
    is_pure = (stage.kind, stage.way) == ("opencode", "typing")  # with no plugin, it takes no other mode
    for mode in ("full",) if is_pure else ("edit", "full"):
        stage.until_ready(NAME)
        stage.host.json("configure", NAME, "--mode", mode)
    stage.until_ready(NAME)
    train(Shell("./train.sh"))
    family = psutil.Process(stage.host.json("explain", NAME)["pid"]).children(recursive=True)
    assert stage.host.json("stop", NAME)["left_running"] == [{"pid": training.pid, "name": "sleep"}]
    assert not any(map(is_alive, family))
    stage.host.json("stop", NAME, "--all")
    assert not is_alive(training)


@on_stage(needs="background_command")
def test_a_restart_asks_before_it_ends_a_background_command(stage, train):
    training = train(stage.gestures.background_command("./train.sh"))
    stage.until_ready(NAME)
    refusal = stage.host.refusal("configure", NAME, "--effort", "low")
    assert refusal["code"] == "confirmation_required" and f"(pid {training.pid})" in refusal["message"]
    assert refusal["message"].count("(pid ") == 1 and is_alive(training)
    assert stage.host.json("configure", NAME, "--effort", "low", "--yes")["left_running"] == []
    assert not is_alive(training)
