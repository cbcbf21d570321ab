"""An agent's question about trust, wherever its folder lies in a repository."""

import pytest

from tests.support.mock_model import Shell
from tests.support.projects import git


@pytest.mark.parametrize("kind", ["claude"])
@pytest.mark.parametrize("top", ["above the folder", "the home folder"])
def test_the_question_about_a_whole_repository_is_a_trust_dialog(world, top):
    host = world.gpu
    git(host.folder if top == "the home folder" else host.work.parent, "init", "-q")
    agent = host.json("start", "worker", "--kind", "claude", "--cwd", host.work, "--prompt", "Begin")
    assert agent["dialog"] == "trust", world.describe()
    host.json("approve", "worker")
    assert "Begin" in world.heard("Begin").text


@pytest.mark.parametrize("kind", ["codex"])
@pytest.mark.parametrize("made", ["below", "below/.git"])  # its sandbox leaves an empty one if it is killed
def test_a_subfolder_has_the_trust_and_the_sandbox_of_its_repository(world, made):
    host, below = world.gpu, world.gpu.work / "below"
    git(host.work, "init", "-q")
    world.install(host, trusted=True)
    (host.work / made).mkdir(parents=True)
    agent = host.json("start", "worker", "--kind", "codex", "--cwd", below)
    assert agent["dialog"] is None, world.describe()
    world.until_agent("worker", way="channel")
    scene = world.script.on("Begin", Shell("touch inside"))
    host.json("send", "worker", "Begin")
    world.results(scene)
    assert (below / "inside").exists()
    assert "`sandbox_mode` is `workspace-write`" in world.model.turns[-1].seen

    host.json("stop", "worker")
    assert host.json("resume", "worker")["dialog"] is None, world.describe()
    assert "Begin" in world.converse("worker", "Go on").seen
