"""A frame says "a person" only on grounds."""

import re
import shlex

import pytest

from tests.docs.terminal import Terminal
from tests.support.servers import program

WRAPPER = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"


def sender_of(agent, text):
    return re.search(rf"from (a \w+) on \w+:\s{text}\s", agent.wait_to_hear(text))[1]


def test_only_what_is_typed_at_a_shell_is_from_a_person(laptop, gpu, tmp_path):
    agent = gpu.start("worker")
    (laptop.folder / "ci.sh").write_text("longwire send worker $1\ntimeout 60 longwire send worker late-$1\n")
    (laptop.folder / "run.py").write_text(WRAPPER)
    tmux = f"{program('tmux')} -S {shlex.quote(str(tmp_path / 'tmux'))} -f /dev/null"
    typed = {
        "plain": "longwire send worker plain",
        "piped": "echo piped | longwire send worker - | cat",
        "wrapped": "python3 run.py longwire send worker wrapped",
    }
    scripted = {
        "file": "bash ci.sh file",
        "late-file": "true",
        "stdin": "bash -s stdin < ci.sh",
        "late-stdin": "true",
        "command": "bash --norc -ic 'longwire send worker command; :'",
        "detached": f"{tmux} new -d 'longwire send worker detached'",
    }
    with Terminal(laptop, prefix=()) as terminal:
        for text, line in (typed | scripted).items():
            terminal.enter(line)
            terminal.wait_for_prompt()
            assert sender_of(agent, text) == ("a person" if text in typed else "a script"), line
    laptop.json("send", "worker", "unattended")
    assert sender_of(agent, "unattended") == "a script"


@pytest.mark.parametrize(
    "shell", ["zsh -f", "bash --init-file /dev/null", "(exec -a -bash bash --noprofile)"]
)
def test_a_shell_counts_however_a_terminal_starts_it(host, shell):
    agent = host.start("worker")
    with Terminal(host, prefix=()) as terminal:
        terminal.enter(shell)
        terminal.enter(
            "longwire start first --kind generic --prompt Begin -- cat; longwire send worker hello; exit"
        )
        assert sender_of(agent, "hello") == "a person"
    assert [each["from"]["by_hand"] for each in host.json("messages")] == [True, True]
