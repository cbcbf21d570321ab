import pytest

from host_agent.agents.terminal.launch import plan_launch
from host_agent.kind_support.launch import LaunchRequest
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError
from tests.kinds.launches import NEW, OLD, values, write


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
