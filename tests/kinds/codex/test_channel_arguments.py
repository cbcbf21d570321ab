"""A launch of Codex gets its server only if it means the same with one."""

import pytest

from host_agent.agents.terminal.launch import plan_launch
from host_agent.kind_support.launch import LaunchRequest
from host_agent.kinds.catalog import load_kinds
from host_agent.kinds.codex.channel.arguments import divide
from tests.support.projects import git


@pytest.fixture
def plan(tmp_path):
    def plan(*args, **request):
        paths = {"folder": str(tmp_path), "bodies_folder": str(tmp_path), "cwd": str(tmp_path / "work")}
        asked = LaunchRequest(args=[*args], longwire="/lw", channel_socket="/s", env=env, **paths, **request)
        return plan_launch(load_kinds({})["codex"], asked)

    env = {"HOME": str(tmp_path)}
    (tmp_path / "work").mkdir()
    return plan


def test_permissions_leave_the_interface_and_overrides_reach_both(tmp_path):
    git(tmp_path, "init", "-q")
    kept = ["resume", "abc", "-c", "a=1", "--enable", "x", "-m", "o3", "--", "-s"]
    remote = divide(["--no-daemon", "-s", "read-only", "--ask-for-approval=never", *kept], str(tmp_path), {})
    assert remote.interface == ["--cd", str(tmp_path), *kept]
    assert remote.permissions == {"sandbox": "read-only", "approvalPolicy": "never"}
    overrides = ["--config=a=1", "--config=sandbox_mode=read-only", "--config=approval_policy=never"]
    assert remote.server == [*overrides, "--enable=x"]


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["--profile", "work"], "--profile"),
        (["--add-dir=/data"], "--add-dir"),
        (["-sread-only"], "-sread-only"),
        (["--a-flag-of-next-year"], "--a-flag-of-next-year"),
        (["-c", "sandbox_workspace_write.network_access=true"], "-c sandbox_workspace_write"),
        (["-c", "default_permissions=mine"], "-c default_permissions"),
        (["--yolo", "-s", "read-only"], "twice"),
    ],
)
def test_what_the_server_would_lose_is_launched_as_before(plan, tmp_path, args, reason):
    git(tmp_path, "init", "-q")
    launch = plan(*args)
    assert reason in launch.no_channel
    assert not launch.runner
    assert launch.argv[-len(args) :] == args or args[0] == "-c"


def test_outside_a_project_it_needs_a_mode_or_a_trusted_folder(plan, tmp_path):
    assert "--mode" in plan().no_channel
    assert plan(mode="edit").runner
    assert "every folder" in plan("resume", "--last", mode="edit").no_channel
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/config.toml").write_text(f'[projects."{tmp_path}/work"]\ntrust_level = "trusted"')
    assert plan().runner


def test_an_empty_git_folder_makes_no_project(plan, tmp_path):
    (tmp_path / ".git").mkdir()
    assert "--mode" in plan().no_channel
