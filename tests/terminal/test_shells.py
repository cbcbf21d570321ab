import pytest

from host_agent.terminal.processes import is_interactive_shell


@pytest.mark.parametrize(
    "command",
    [
        "bash",
        "-zsh",
        "/bin/sh -i",
        "bash --norc -l",
        "bash --rcfile x",
        "sh -s a",
        "bash -o vi",
        "busybox sh",
    ],
)
def test_a_shell_that_runs_what_is_typed_is_recognised(command):
    assert is_interactive_shell(command.split())


@pytest.mark.parametrize(
    "command", ["bash agent.sh", "sh -c cat", "bash -lic x", "python", "env", "shell-gpt"]
)
def test_a_script_or_another_program_is_no_interactive_shell(command):
    assert not is_interactive_shell(command.split())
