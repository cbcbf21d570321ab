import json

import pytest

from tests.kinds.launches import THEIR_HOOK, write


def test_claude_may_run_exactly_what_was_preapproved(plan):
    assert json.loads(plan("claude").files["/agent/claude-settings.json"])["permissions"]["allow"] == [
        "Bash(longwire send *)",
        "Bash('/opt/my tools/longwire' send *)",
        "mcp__longwire__reply",
        "Read(//bodies/**)",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_claudes_own_settings_are_merged_with_ours(plan, tmp_path, encoding):
    write(tmp_path / "mine.json", json.dumps({"model": "m", "hooks": {"Stop": [THEIR_HOOK]}}), encoding)
    launch = plan("claude", args=["--settings", "mine.json", "a prompt"])
    settings = json.loads(launch.files["/agent/claude-settings.json"])
    commands = [group["hooks"][0]["command"] for group in settings["hooks"]["Stop"]]
    assert (settings["model"], commands) == ("m", ["theirs", "'/opt/my tools/longwire' hook"])
    assert "mine.json" not in launch.argv
    assert launch.argv[-1] == "a prompt"
