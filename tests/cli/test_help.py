"""The short help has the daily commands, and leads to the rest."""

import json
import re

import pytest

from host_agent.cli.main import main
from host_agent.cli.table import commands


@pytest.fixture
def printed(capsys):
    def run(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    return run


def listed(text):
    return re.findall(r"^  (\w+(?: \w+)?) +[A-Z]", text, re.MULTILINE)


def test_the_short_help_has_a_dozen_commands_and_names_the_way_to_all(printed):
    short = printed("--help")
    assert {"run", "list", "send"} <= set(listed(short)) and len(listed(short)) == 12
    way = re.search("`longwire (.*?)` lists every command", short)[1]
    assert listed(printed(*way.split())) == [each.command for each in commands().values()]


def test_programs_and_completion_get_every_command(printed):
    every = [each.command for each in commands().values()]
    assert [each["name"] for each in json.loads(printed("--help", "--json"))["commands"]] == every
    first_words = printed("completion", "bash", "--", "longwire", "").split()
    assert set(first_words) == {command.split()[0] for command in every}


def test_the_way_to_all_commands_completes(printed):
    assert printed("completion", "bash", "--", "longwire", "help", "--a") == "--all\n"
