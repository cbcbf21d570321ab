import json
import shlex

from host_agent.cli.columns import lay_out
from host_agent.cli.commands import COMMANDS
from host_agent.cli.main import main
from host_agent.cli.usage import read_any
from tests.support.window import Window


def test_help_is_json_on_request_and_every_example_parses(capsys):
    def ask(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert "--ask" in [arg["label"] for arg in ask("send", "--help")["arguments"]]
    assert [each["name"] for each in ask("host", "--help")["commands"]] == ["host rename", "host leave"]
    assert ask("help", "host", "rename")["example"] == "longwire host rename desk"
    for command in ask("--help")["commands"]:
        operation = COMMANDS[command["name"].replace(" ", "_")][0]
        words = shlex.split(operation.example)
        read_any(operation, words[: words.index("--")] if "--" in words else words)


def test_the_bare_command_gives_the_next_step_and_a_listing_fits_the_window(bare_host):
    host = bare_host()
    assert b"longwire run claude" in host.run().stdout and not host.home.exists()
    host.start("worker").json("report", "blocked")
    assert b"longwire attach worker@" in host.run().stdout
    with Window(host, "list", size=(60, 10)) as window:
        assert window.finish() == 0
        window.wait_for("blocked")
        assert max(map(len, window.output.decode().splitlines())) <= 60 and b"\x1b" not in window.output
    assert str(host.work).encode() in host.run("list").stdout


def test_wide_cells_give_way_and_a_path_keeps_its_end():
    rows = [["NAME", "NOTE", "FOLDER"], ["lead", "日本語のメモです", "/home/me/projects/app"]]
    assert lay_out(rows, 26).splitlines() == ["NAME  NOTE       FOLDER", "lead  日本語の…  …ects/app"]
    assert lay_out(rows, 10).splitlines() == ["NAME", "lead"]
