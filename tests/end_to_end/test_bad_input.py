"""Bad input gets one clear error, and leaves nothing half done."""

import codecs
from contextlib import suppress

import pytest

from host_agent.cli.main import main
from host_agent.cli.table import commands
from tests.support.servers import becomes

BAD_STARTS = [
    (("My Agent", "--kind", "generic", "--", "cat"), "invalid_name", "my-agent"),
    (("self", "--kind", "generic", "--", "cat"), "invalid_name", "another name"),
    (("a", "--kind", "cluade"), "unknown_kind", "claude"),
    (("a", "--kind", "generic"), "invalid_argument", "COMMAND"),
    (("a", "--kind", "generic", "--cwd", "missing", "--", "cat"), "no_such_folder", "missing"),
    (("a", "--kind", "generic", "--", "no-such-program"), "program_not_found", "no-such-program"),
    (("a", "--kind", "claude", "--env", "PATH=/nowhere"), "program_not_found", "npm install"),
    (("a", "--kind", "generic", "--", "sh"), "agent_not_ready", "shell"),
    (("a", "--kind", "generic", "--", "ls", "/no/such"), "agent_not_ready", "/no/such"),
    (("a", "--kind", "generic", "--host", "mars", "--", "cat"), "unknown_host", "longwire hosts"),
    (("a", "--kind", "generic", "--prompt", " ", "--", "cat"), "invalid_body", "empty"),
    (("a", "--kind", "generic", "--task", "A B", "--", "cat"), "invalid_name", "a-b"),
]


def test_a_bad_start_leaves_no_agent(host):
    for words, code, hint in BAD_STARTS:
        error = host.refusal("start", *words)
        assert (error["code"], hint in error["message"]) == (code, True), error
    assert host.refusal("run", "generic", "--", "cat")["code"] == "no_terminal"
    assert host.json("list", "--all") == []
    assert list((host.home / "agents").iterdir()) == []


def test_wrong_usage_exits_64_and_points_to_help(host):
    for words in (
        ("sned",),
        ("send", "a"),
        ("send", "a", "text", "--file", "x"),
        ("send", "a", "text", "--timeout", "soon"),
        ("send", "a", "text", "--until", "dawn"),
        ("read", "a", "--lines", "-1"),
        ("list", "--bogus"),
    ):
        assert "longwire" in host.refusal(*words, exit=64)["message"]
    assert not host.home.exists()
    done = host.run("sned")
    assert (done.stdout, b"longwire send" in done.stderr) == (b"", True)


def test_every_command_has_help(capsys):
    def help_for(*words):
        with suppress(SystemExit):
            main([*words, "--help"])
        return capsys.readouterr().out

    main(["help", "--all"])
    overview = capsys.readouterr().out
    for name in (operation.command for operation in commands().values()):
        assert f"longwire {name}" in help_for(*name.split())
        assert name == "hook" or f"\n  {name} " in overview


def test_a_body_that_is_empty_or_not_text_is_refused(host):
    host.start("worker")
    for body in (
        b"",
        b" \r\n",
        codecs.BOM_UTF8,
        b"\x89PNG\r\n",
        b"a\0b",
        "wide".encode("utf-16-le"),
        b"caf\xe9",
    ):
        assert host.refusal("send", "worker", "-", input=body)["code"] == "invalid_body", body
    assert host.refusal("send", "worker", "--file", "missing")["code"] == "unreadable_file"
    assert host.refusal("send", "worker", "--file", "/dev/zero")["code"] == "too_large"
    assert host.refusal("message", "0123abcd")["code"] == "unknown_message"
    assert host.json("messages") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bodies_and_settings_work_as_people_save_them(host, encoding):
    host.home.mkdir()
    (host.home / "config.toml").write_bytes("# café\r\n[agents]\r\nnow = true\r\n".encode(encoding))
    agent = host.start("worker")
    assert agent.card["now"] is True
    (host.work / "body").write_bytes("naïve\r\n日本語\r\n".encode(encoding))
    message = host.json("send", "worker", "--file", "body")
    assert "naïve\n日本語" in agent.wait_to_hear("naïve")
    assert host.run("message", message["id"], "--body").stdout == "naïve\r\n日本語\r\n".encode()


def test_a_body_may_start_with_a_dash(host):
    agent = host.start("worker")
    for body in ("--json", "-", "--"):
        message = host.json("send", "worker", "--wait", "--", body)
        assert host.json("message", message["id"], "--body")["body"] == body
    becomes(lambda: len(agent.prompts), 3)


def test_others_text_cannot_drive_the_readers_terminal(host):
    hostile = "a\x1b]0;owned\x07\x1b[2J\x9b2J\u202eb"
    (folder := host.work / hostile).mkdir()
    agent = host.start("worker", "--reply", hostile, flags=("--cwd", folder))
    agent.json("notify", hostile)
    for words in (("list",), ("inbox",), ("send", "worker", "?", "--ask", "--wait"), ("read", "worker")):
        for flags in ((), ("--json",)):
            done = host.run(*words, *flags)
            assert done.stdout
            assert not {"\x1b", "\x07", "\x9b", "\u202e"} & set((done.stdout + done.stderr).decode()), words


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ("[agents\n", "line 1"),
        (
            "[agents]\n\npreaprove = false\n",
            "line 3: agents.preaprove is not a setting; the nearest is agents.preapprove",
        ),
        ('[agents]\npreapprove = "no"\n', "agents.preapprove"),
        ('[history]\nkeep = "ages"\n', "not a duration"),
        ("[kinds.mine]\nlike = 'nothing'\n", "kinds.mine"),
    ],
)
def test_a_bad_settings_file_is_named_with_its_fault(host, settings, hint):
    host.write_settings(settings)
    error = host.refusal("list")
    assert (error["code"], hint in error["message"]) == ("invalid_settings", True), error
    assert host.json("status")["running"] is False


def test_settings_that_break_later_stop_launches_and_not_mail(host):
    agent = host.start("worker")
    host.write_settings("nonsense")
    assert host.refusal("start", "other", "--kind", "generic", "--", "cat")["code"] == "invalid_settings"
    host.json("send", "worker", "hello")
    agent.wait_to_hear("hello")


def test_a_home_that_cannot_be_used_is_explained(host):
    host.home.write_text("a file")
    assert host.refusal("list")["code"] == "invalid_home"
    host.home.unlink()
    host.home.mkdir()
    (host.home / "longwire.db").write_text("not a database, and not to be replaced" * 100)
    assert [news["code"] for news in host.json("up")["news"]] == ["storage_damaged"]
    assert next(host.home.glob("set-aside/*/longwire.db")).read_text().startswith("not a database")
