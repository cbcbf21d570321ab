import json
import tomllib
from itertools import pairwise

import pytest

from host_agent.kinds.catalog import load_kinds
from host_agent.kinds.launch import plan_launch
from host_agent.kinds.request import LaunchRequest
from shared.errors import LongwireError

KINDS = load_kinds({})
OLD, NEW = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "theirs"}]}


@pytest.fixture
def plan(tmp_path):
    def plan(kind, env=None, **fields):
        request = LaunchRequest(
            longwire="/opt/my tools/longwire",
            folder="/agent",
            bodies_folder="/bodies",
            cwd=str(tmp_path),
            env={"HOME": str(tmp_path)} | (env or {}),
            new_session=NEW,
            preapproved_commands=("send",),
            preapproved_tools=("reply",),
            **fields,
        )
        return plan_launch(KINDS[kind], request)

    return plan


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


def values(launch, flag):
    return [value for name, value in pairwise(launch.argv) if name == flag]


def test_generic_runs_the_given_command_untouched(plan):
    launch = plan("generic", args=["bot", "--model", "x"], mode="full", action="resume")
    assert (launch.argv, launch.files, launch.session) == (["bot", "--model", "x"], {}, None)


@pytest.mark.parametrize(
    ("kind", "fields", "named"),
    [
        ("generic", {}, "-- COMMAND"),
        ("generic", {"args": ["bot"], "mode": "ask"}, "no ask mode"),
        ("generic", {"args": ["bot"], "action": "fork"}, "can't fork"),
        ("gemini", {"effort": "high"}, "--effort"),
        ("claude", {"model": "--dangerously-skip-permissions"}, "dash"),
        ("claude", {"args": ["--settings", "missing.json"]}, "missing.json"),
        ("claude", {"args": ["--settings={oops"]}, "JSON"),
    ],
)
def test_what_cannot_be_done_is_refused_not_dropped(plan, kind, fields, named):
    with pytest.raises(LongwireError, match=named):
        plan(kind, **fields)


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


@pytest.mark.parametrize("kind", ["claude", "codex", "opencode"])
def test_the_mcp_server_can_be_left_out(plan, kind):
    assert "mcp" in repr(plan(kind))
    assert "mcp" not in repr(plan(kind, mcp=False))


@pytest.mark.parametrize(
    ("kind", "args", "session"),
    [
        ("claude", ["--resume", OLD], OLD),
        ("claude", [f"--resume={OLD}"], OLD),
        ("claude", ["--resume", OLD, "--fork-session"], None),
        ("claude", ["-r", "a title"], None),
        ("claude", ["--continue"], None),
        ("codex", ["resume", OLD], OLD),
        ("codex", ["fork", OLD], None),
        ("gemini", ["--resume", OLD], OLD),
        ("opencode", ["-s", "ses_abc"], "ses_abc"),
    ],
)
def test_a_persons_own_choice_of_conversation_stands(plan, kind, args, session):
    launch = plan(kind, args=args)
    assert (launch.session, launch.argv[-len(args) :]) == (session, args)
    assert NEW not in launch.argv


def test_resuming_a_conversation_that_was_taken_over_names_only_its_present_id(plan, tmp_path):
    write(tmp_path / f".claude/projects/any/{OLD}.jsonl", "{}")
    launch = plan("claude", action="resume", session=OLD, args=["--resume", "earlier", "--verbose"])
    assert (values(launch, "--resume"), launch.session, launch.argv[-1]) == ([OLD], OLD, "--verbose")


@pytest.mark.parametrize("action", ["resume", "fork"])
def test_an_agent_that_saved_nothing_starts_afresh(plan, action):
    launch = plan("claude", action=action, session=OLD)
    assert (values(launch, "--resume"), values(launch, "--session-id"), launch.session) == ([], [NEW], NEW)


def test_history_is_looked_for_where_the_kinds_own_variables_put_it(tmp_path):
    write(tmp_path / f"work/projects/any/{OLD}.jsonl", "{}")
    kind = load_kinds({"work": {"like": "claude", "env": {"CLAUDE_CONFIG_DIR": f"{tmp_path}/work"}}})["work"]
    paths = dict.fromkeys(("longwire", "folder", "bodies_folder", "cwd"), str(tmp_path))
    assert values(plan_launch(kind, LaunchRequest(action="resume", session=OLD, **paths)), "--resume") == [
        OLD
    ]


def test_a_configured_model_replaces_the_one_in_the_arguments(plan):
    launch = plan("codex", model="new", args=["-m", "old", "--no-daemon", "--search"])
    assert values(launch, "--model") == ["new"]
    assert "old" not in launch.argv
    assert launch.argv.count("--no-daemon") == 1


def test_codex_keeps_its_sandbox_and_the_persons_overrides_and_trusts_only_our_hook(plan):
    theirs = 'hooks.Stop=[{hooks=[{type="command",command="theirs"}]}]'
    launch = plan("codex", args=["-c", theirs, "-c", "model=bare"])
    bare, *overrides = values(launch, "-c")
    settings = tomllib.loads("\n".join(overrides))
    assert bare == "model=bare"
    assert settings["hooks"]["Stop"][0] == THEIR_HOOK
    trusted = [place for place in settings["hooks"]["state"] if ":stop:" in place]
    assert trusted == ["/<session-flags>/config.toml:stop:1:0"]
    assert settings["mcp_servers"]["longwire"]["tools"] == {"reply": {"approval_mode": "approve"}}
    assert "sandbox" not in " ".join(launch.argv)


def test_geminis_own_policies_stay_in_force(plan, tmp_path):
    assert f"--policy={tmp_path}/.gemini/policies" in plan("gemini").argv
    write(tmp_path / ".gemini/settings.json", '{"policyPaths": ["/a//b",], // mine\n}')
    assert "--policy=/a//b" in plan("gemini").argv


def test_opencode_keeps_the_persons_settings_but_not_another_agents_plugin(plan):
    theirs = {"plugin": ["mine", "file:///parent/opencode-plugin.js"], "permission": "deny", "theme": "t"}
    launch = plan("opencode", env={"OPENCODE_CONFIG_CONTENT": json.dumps(theirs)})
    settings = json.loads(launch.env["OPENCODE_CONFIG_CONTENT"])
    assert settings["plugin"] == ["mine", "file:///agent/opencode-plugin.js"]
    assert (settings["permission"], settings["theme"]) == ({"*": "deny"}, "t")


def test_opencodes_channel_joins_the_persons_own_interface_settings(plan, tmp_path):
    plugins = ["./mine.js", "file:///parent/opencode-channel.js"]
    write(tmp_path / "own/tui.json", json.dumps({"plugin": plugins, "theme": "{file:../theme}"}))
    launch = plan("opencode", channel_socket="/own", env={"OPENCODE_TUI_CONFIG": "own/tui.json"})
    assert json.loads(launch.files[launch.env["OPENCODE_TUI_CONFIG"]]) == {
        "plugin": [f"{tmp_path}/own/./mine.js", "file:///agent/opencode-channel.js"],
        "theme": f"{{file:{tmp_path}/own/../theme}}",
    }


@pytest.mark.parametrize("pure", [{"args": ["--pure"]}, {"env": {"OPENCODE_PURE": "TRUE"}}])
def test_an_opencode_without_plugins_is_not_waited_for(plan, pure):
    launch = plan("opencode", channel_socket="/own", **pure)
    assert "--pure" in launch.no_channel
    with pytest.raises(LongwireError, match="your own deny rules"):
        plan("opencode", mode="ask", **pure)
    assert "OPENCODE_TUI_CONFIG" not in launch.env


def test_a_fork_of_aider_gets_its_own_copy_of_the_history(plan, tmp_path):
    write(tmp_path / "parent.md", "#### hi  \n")
    launch = plan("aider", action="fork", session=str(tmp_path / "parent.md"))
    assert launch.files == {launch.transcript_path: "#### hi  \n"}
    assert launch.session == "/agent/aider-history.md"
