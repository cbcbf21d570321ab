"""A real lead delegates to two kinds on two hosts, wakes once, and merges."""

import json
import re

import pytest

from tests.real_agents.world import open_world
from tests.support.mock_model import Say, Shell
from tests.support.projects import git, new_repository, toml
from tests.support.real_agents import prepare

JOBS = [
    {"brief": "Edit the notes here.", "name": "near", "kind": "claude", "worktree": True},
    {"brief": "Edit the notes there.", "name": "far", "kind": "codex", "host": "gpu", "worktree": True},
    {"brief": "Count the cores.", "name": "scout", "kind": "claude", "host": "gpu"},
]


@pytest.fixture
def team(tmp_path):
    """Each host has a clone of the project, which its person already trusts."""
    with open_world("claude", tmp_path) as world:
        laptop, gpu = world.laptop, world.gpu
        new_repository(laptop.work, notes="base\n")
        git(gpu.work, "clone", laptop.work, ".")
        for host in (laptop, gpu):
            world.install(host, trusted=True)
            # Their persons let Claude Code run these unasked.
            allowed = {"permissions": {"allow": ["Bash(longwire *)", "Bash(git *)", "Bash(tee *)"]}}
            (host.folder / ".claude").mkdir(exist_ok=True)
            (host.folder / ".claude/settings.json").write_text(json.dumps(allowed))
            codex = {
                "env": {
                    "MOCK_API_KEY": prepare("codex", host.folder, host.work, world.model.url).env[
                        "MOCK_API_KEY"
                    ]
                }
            }
            host.write_settings(f"projects = {toml({'app': str(host.work)})}\nkinds.codex = {toml(codex)}")
        (laptop.folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@localhost\n")
        (laptop.folder / "jobs").write_text("\n".join(map(json.dumps, JOBS)))
        yield world


@pytest.mark.timeout(400)
@pytest.mark.parametrize("faults", [False, True], ids=["calm", "with faults"])
def test_a_lead_delegates_a_batch_wakes_once_and_merges(team, faults):
    laptop, gpu, script = team.laptop, team.gpu, team.script
    thinking = [script.pause(Shell(f"echo {who} | tee notes")) for who in ("near", "far")]
    children = [
        script.on("Edit the notes here.", thinking[0], Say("near has edited")),
        script.on("Edit the notes there.", thinking[1], Say("far has edited")),
        script.on("Count the cores.", Say("there are two")),
    ]
    delegating = script.on(
        "Share out the work.", Shell(f"longwire delegate --batch {laptop.folder / 'jobs'}")
    )
    resolve = "git merge -X theirs longwire/far"
    merging = script.on(
        "jobs that you delegated", *map(Shell, ("longwire job merge near", "longwire job merge far", resolve))
    )

    laptop.json("start", "lead", "--kind", "claude", "--mode", "edit")
    laptop.json("send", "lead", "Share out the work.", "--wait")
    assert "end your turn" in team.results(delegating)[0]
    team.until(lambda: all(child.turns for child in children), "all three to begin, with no dialog")
    tree = laptop.run("list", "--tree").stdout.decode()
    assert re.findall(r"^(lead|└ \w+)", tree, re.MULTILINE) == [
        "lead",
        "└ near",
        *re.findall(r"└ (?:far|scout)", tree),
    ]
    assert (tree.count("└"), "longwire/near" in tree, "longwire/far" in tree) == (3, True, True)

    if faults:
        gpu.json("down")
        laptop.kill_daemon()
    for pause in thinking:
        pause.release()
    if faults:
        team.until(lambda: all(len(child.turns) > 1 for child in children[:2]), "both to finish unwatched")
        team.until(lambda: laptop.look("job_show", job="near")["status"] == "done", "near's job")
        assert merging.turns == []
        gpu.json("up")

    merged, conflict, resolved = team.results(merging, 3)
    for said in ("near has edited", "far has edited", "there are two"):
        assert said in merging.turns[0].text, merging.turns[0].text
    assert "Merged longwire/near" in merged
    assert "longwire/far conflicts in notes" in conflict
    assert (laptop.work / "notes").read_text() == "far\n", resolved
    laptop.json("wait", "lead")
    assert sum("[longwire" in text for role, text in team.transcript("lead") if role == "user") == 2
