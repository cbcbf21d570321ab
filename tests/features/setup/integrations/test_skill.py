"""The skill: what it teaches works, and its copies respect what is the person's."""

import json
import re
import shlex
import sys
from pathlib import Path

from host_agent.features.setup.integrations.skill.copies import sealed
from tests.support.hosts import SCRIPTED_AGENT
from tests.support.mock_github import TOKEN


def states(host, action, **options):
    found = host.json("skill", action, **options)
    return {str(Path(copy["path"]).parents[2].relative_to(host.folder)): copy["state"] for copy in found}


def having(host, *folders):
    for folder in folders:
        (host.folder / folder).mkdir(parents=True)
    return [host.folder / folder / "skills/longwire/SKILL.md" for folder in folders]


def test_every_command_that_it_shows_works(github, host):
    """A scripted agent stands in for Claude Code, with a history in its format."""
    script = host.folder / "claude"
    script.write_text(
        "#!/bin/sh\nmkdir -p ~/.claude/projects/p\n"
        """echo '{"type":"user","uuid":"1","message":{"content":"hi"}}' > ~/.claude/projects/p/$1.jsonl\n"""
        f"exec {shlex.join([sys.executable, SCRIPTED_AGENT, '--log', str(host.folder / 'tester')])}\n"
    )
    script.chmod(0o755)
    (host.folder / "token").write_text(TOKEN)
    host.write_settings(
        f'[github]\napi = "{github.url}"\ntoken_file = "~/token"\n'
        f'[kinds.claude]\nlike = "generic"\nprogram = "{script}"\ntranscript = "claude"\n'
        'arguments.new = ["{new_session}"]\n'
    )
    lead = host.start("lead").identity
    host.start("reviewer", "--reply", "fine")
    (host.work / "notes.md").write_text("some notes")
    (host.work / "fix.diff").write_text("--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-n = 0\n+n = 1\n")
    (host.work / "incoming").mkdir()
    ids = {"REQUEST_ID": host.json("send", "lead", "Any faults?", "--ask")["id"]}

    text = host.json("skill", "show")["text"]
    commands = re.findall(r"(?:^|`)longwire ([^`\n]+)", text, re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        words = [ids.get(word, word) for word in shlex.split(command)]
        result = host.json(*words, env={} if "--as" in words else lead)
        if "--ask" in words:
            ids["MESSAGE_ID"] = result["id"]


def test_it_goes_to_each_agent_found_and_comes_out_again(bare):
    assert states(bare, "enable") == {}
    having(bare, ".claude", ".codex", ".letta", "xdg/opencode", "bin")
    (bare.folder / "bin/kilo").touch(0o755)
    env = {"XDG_CONFIG_HOME": str(bare.folder / "xdg"), "PATH": str(bare.folder / "bin")}
    folders = [".agents", ".claude", ".letta", "xdg/opencode"]
    assert states(bare, "status", env=env) == dict.fromkeys(folders, "not_installed")
    copies = bare.json("skill", "enable", env=env)
    assert [copy["agents"] for copy in copies] == [["codex", "kilo"], ["claude"], ["letta"], ["opencode"]]
    assert {Path(copy["path"]).read_bytes() for copy in copies} == {bare.run("skill", "show").stdout}
    assert json.loads((bare.home / "skill.json").read_text())["version"] == 1
    # Without XDG_CONFIG_HOME now, it must remember where OpenCode's went.
    assert states(bare, "disable") == dict.fromkeys(folders, "not_installed")
    assert not list(bare.folder.glob("**/skills/*"))


def test_it_keeps_and_reports_what_is_edited_or_not_its_own(bare):
    edited, foreign, resaved = having(bare, ".claude", ".letta", ".config/opencode")
    bare.json("skill", "enable")
    edited.write_text(mine := edited.read_text().replace("30 to 60 s", "ages"))
    foreign.write_text("my own skill")
    resaved.write_text(resaved.read_text(), encoding="utf-8-sig", newline="\r\n")
    resaved.with_name("notes.md").write_text("mine")
    kept = {".claude": "edited", ".letta": "foreign"}
    assert states(bare, "enable") == kept | {".config/opencode": "installed"}
    assert states(bare, "disable") == kept | {".config/opencode": "not_installed"}
    assert (edited.read_text(), foreign.read_text()) == (mine, "my own skill")
    assert [file.name for file in resaved.parent.iterdir()] == ["notes.md"]


def test_the_daemon_refreshes_only_untouched_copies_that_its_own_home_enabled(bare):
    old, edited, deleted = having(bare, ".claude", ".letta", ".config/opencode")
    bare.json("skill", "enable")
    old.write_text(sealed("an earlier version\n"))
    edited.write_text(mine := sealed("an earlier version\n") + "and my own rule\n")
    deleted.unlink()
    elsewhere = {"LONGWIRE_HOME": str(bare.folder / "second")}
    bare.json("up", env=elsewhere)
    bare.json("down", env=elsewhere)
    assert states(bare, "status")[".claude"] == "outdated"
    bare.json("up")
    assert old.read_text() == bare.json("skill", "show")["text"]
    assert edited.read_text() == mine and not deleted.exists()


def test_one_unusable_folder_is_named_and_spares_the_others(bare):
    _, other = having(bare, ".claude", ".letta")
    (bare.folder / ".claude/skills").write_text("a file")
    assert ".claude/skills" in bare.refusal("skill", "enable")["message"]
    assert other.exists()
