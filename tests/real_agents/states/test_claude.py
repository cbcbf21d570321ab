"""What only Claude Code has: an organisation's policies, a sandbox of its own, and its start-up dialogs."""

import json
import os
import subprocess

import pytest

from tests.real_agents.script import reply_as_told
from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.support.mock_model import Refuse, Shell, Tool

# An overlay in a mount namespace, so that the policy holds for this test's host and for nothing else.
WITH_OWN_ETC = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"'
POLICIES = {
    "any policy": ({"settings": {"cleanupPeriodDays": 20}}, "channel", ""),
    "its own servers": ({"mcp": {"mcpServers": {}}}, "channel", ""),
    "no flags": ({"settings": {"disableSideloadFlags": True}}, "typing", "your organization's managed"),
    "its own hooks": ({"settings": {"allowManagedHooksOnly": True}}, "typing", "no handshake"),
}


def impose(stage, documents):
    folder = stage.host.folder / "etc/claude-code"
    folder.mkdir(parents=True)
    for name, document in documents.items():
        (folder / f"managed-{name}.json").write_text(json.dumps(document))
    prefix = ["unshare", "--mount", "sh", "-c", WITH_OWN_ETC, str(folder.parent)]
    if os.geteuid() or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("a policy lives in /etc, and only root on Linux can give a process one of its own")
    stage.host.prefix += prefix


def assert_replies(stage):
    peer = stage.host.start("peer")
    scene = stage.script.on("What is the answer?", reply_as_told("forty-two"))
    peer.json("send", NAME, "What is the answer?", "--ask")
    stage.until(lambda: "forty-two" in peer.heard, "the reply")
    return scene.turns[0].text


@pytest.mark.parametrize("policy", POLICIES)
@on_stage(kinds=["claude"], ways=["channel"])
def test_under_a_policy_it_starts_with_what_is_allowed_and_says_which_way_is_in_use(stage, policy):
    documents, stage.way, why = POLICIES[policy]
    impose(stage, documents)
    stage.start()
    assert why in stage.host.json("explain", NAME)["why"]
    checks = json.loads(stage.host.run("doctor", "--json").stdout)["checks"]
    [check] = [check for check in checks if check["name"] == f"way to {NAME}"]
    assert (check["state"], why in check["detail"]) == ("ok" if stage.way == "channel" else "warning", True)
    assert_replies(stage)

    stage.begin_turn(Shell("touch made"))
    stage.until_agent(NAME, dialog="approval")
    stage.host.json("approve", NAME)
    stage.until((stage.host.work / "made").exists, "the approved command")
    stage.until_ready(NAME)
    stage.script.failure = Refuse(400, "The prompt is malformed.")
    assert b"malformed" in stage.host.run("send", NAME, "Once more", "--wait").stderr
    assert "hook was skipped" not in stage.model.turns[-1].seen


@on_stage(kinds=["claude"])
def test_in_its_sandbox_it_replies_by_the_tool(stage):
    stage.gestures.add_settings(stage, sandbox={"enabled": True})
    stage.start()
    if stage.way != "channel":  # only the mod can make a first turn wait for the tools
        stage.until(lambda: "mcp__longwire" in stage.assert_arrives(stage.send("Ready?")).seen, "its tools")
    assert "Answer with the `reply` tool" in assert_replies(stage)


@on_stage(kinds=["claude"], ways=["channel"])
def test_a_read_only_agent_knows_of_plan_mode_from_its_first_step_and_may_be_let_out(stage):
    stage.flags = ["--mode", "read-only"]
    stage.start()
    assert "Plan mode is active" in stage.model.turns[0].seen
    scene = stage.begin_turn(Tool("ExitPlanMode"))
    stage.until_agent(NAME, dialog="approval")
    stage.host.json("approve", NAME)
    stage.results(scene)
    stage.until_agent(NAME, mode_in_force="ask")


@on_stage(kinds=["claude"], ways=["channel"])
def test_in_safe_mode_it_is_typed_to(stage):
    stage.args.append("--safe-mode")
    stage.way = "typing"
    stage.start()
    stage.assert_arrives(stage.send("Hello"))


@on_stage(kinds=["claude"])
def test_the_warning_of_its_first_full_mode_is_answerable(stage):
    stage.write_settings()
    flags = ("--kind", "claude", "--mode", "full", "--env", "IS_SANDBOX=1")
    assert stage.host.json("start", NAME, *flags)["status"] == "blocked"
    message = stage.send("After the warning")
    stage.assert_waits(message, "blocked")
    assert "Bypass Permissions" in stage.host.json("approve", NAME)["answered"]
    stage.assert_arrives(message)


@on_stage(kinds=["claude"], ways=["channel"])
def test_an_approval_is_answered_as_data_whatever_its_screen_looks_like(stage):
    stage.gestures.use_screen_reader(stage)
    stage.start()
    stage.begin_turn(Shell("touch made"))
    asked = stage.until_agent(NAME, request="Bash\ncommand: touch made")
    stage.host.json("approve", NAME, "--seen", asked["seen"])
    stage.until((stage.host.work / "made").exists, "the approved command")


@on_stage(kinds=["claude"], ways=["channel"])
def test_the_person_and_their_own_hook_can_still_answer_first(stage):
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    hook = {"type": "command", "command": f"grep -q by-hook && echo '{json.dumps(allow)}'; true"}
    stage.gestures.add_settings(stage, hooks={"PermissionRequest": [{"hooks": [hook]}]})
    stage.start()
    stage.begin_turn(Shell("touch by-key"))
    stage.until_agent(NAME, request="Bash\ncommand: touch by-key")
    stage.until(
        lambda: stage.press("1") or stage.until_still() or (stage.host.work / "by-key").exists(), "it"
    )
    assert stage.until_ready(NAME)["request"] is None
    stage.results(stage.begin_turn(Shell("touch by-hook")))
    assert (stage.host.work / "by-hook").exists()


@on_stage(kinds=["claude"], ways=["channel"])
def test_its_default_mode_shows_under_its_own_name(stage):
    stage.flags = []
    stage.start()
    stage.until_agent(NAME, mode=None, mode_in_force="auto")


@on_stage(kinds=["claude"], ways=["channel"])
def test_with_two_requests_open_an_answer_goes_to_the_one_on_screen(stage):
    stage.start()
    stage.script.on("Help me out", helping := stage.script.pause(Shell("touch hidden")))
    stage.begin_turn(stage.gestures.background_subagent("Help me out"), Shell("touch shown"))
    stage.until_agent(NAME, request="Bash\ncommand: touch shown")
    helping.release()
    stage.until(lambda: "Do you want" in (stage.host.look("explain", target=NAME)["request"] or ""), "both")
    assert "touch shown" in stage.host.json("approve", NAME)["answered"]
    stage.until((stage.host.work / "shown").exists, "the approved command")
    stage.until_shown("touch hidden")
    assert not (stage.host.work / "hidden").exists()


@on_stage(kinds=["claude"], ways=["channel"])
def test_a_conversation_that_quotes_a_refusal_resumes_with_its_channel(stage):
    stage.start()
    stage.converse(NAME, "What does disableSideloadFlags do?")
    stage.host.json("stop", NAME)
    stage.host.json("resume", NAME)
    stage.until_agent(NAME, way="channel")
