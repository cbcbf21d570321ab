"""The short cuts that make the command start quickly, each beside what it stands in for."""

import json
import random
import subprocess
import sys

import pytest

from host_agent.base import lean_json
from host_agent.cli.table import commands, families
from host_agent.cli_support.usage import read_any
from host_agent.cli_support.words import read_ordinary
from host_agent.features import catalog

ODD_WORDS = [
    "x",
    "a b",
    "",
    "-",
    "-x",
    "- x",
    "-1",
    "7",
    "2s",
    "--json",
    "--as",
    "--file",
    "--key=k",
    "\x000",
]


def test_the_quick_parser_reads_a_line_as_argparse_does_or_leaves_it_alone():
    chance, understood = random.Random(1), set()
    for name, operation in commands().items():
        labelled = [arg for arg in operation.args if arg.label]
        phrases = [[word] for word in ODD_WORDS] + [
            [*arg.label.split()[: arg.label[0] == "-"], *value]
            for arg in labelled
            for value in ([], ["7"], ["x"], arg.choices[:1], arg.choices[-1:])
        ]
        lines = [[word for each in chance.choices(phrases, k=n % 6) for word in each] for n in range(200)]
        accepted = [(line, read) for line in lines if (read := read_ordinary(operation, line)) is not None]
        for line, read in accepted[-6:]:
            assert read == read_any(operation, line), (name, line)
            understood.add(name)
    assert understood >= {each.name for each in catalog.declared_by("messages") if each.is_command}
    assert not families() & commands().keys(), "its second word would be taken for an argument"


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_lean_json_is_json(ensure_ascii):
    value = {"text": 'é日🙂\0\n"\\', "": [None, True, False, -1, 2**70, 0.1, 1e300, float("inf"), {}, []]}
    written = lean_json.dumps(value, ensure_ascii=ensure_ascii)
    assert written == json.dumps(value, ensure_ascii=ensure_ascii).encode()
    assert lean_json.loads(written) == lean_json.loads(b" " + written + b"\n") == value


@pytest.mark.parametrize("data", [b"", b"{", b'{"a": }', b"{} x", b'"\xff"', b'"\n"'])
def test_lean_json_refuses_what_json_does(data):
    with pytest.raises(ValueError):
        lean_json.loads(data)


def test_the_frequent_commands_load_nothing_slow(host):
    host.json("list")  # starts the daemon
    code = (
        "import sys; before = set(sys.modules); from host_agent.cli.main import main; "
        "main(sys.argv[1:]); main(['hook']); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    env = host.env | {"LONGWIRE_AGENT_ID": "a"}
    words = ["send", "nobody", "Hello", "--timeout", "2s", "--json"]
    done = subprocess.run([sys.executable, "-c", code, *words], env=env, input=b"{}", capture_output=True)
    loaded = set(done.stderr.decode().split())
    assert b"unknown_agent" in done.stdout and "host_agent.features.agents.hook" in loaded, done
    assert not loaded & {"re", "enum", "typing", "collections", "host_agent.features.agents.commands"}
