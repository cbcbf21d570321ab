import pytest

from host_agent.kind_support.programs import kind_of_program
from host_agent.kinds.catalog import load_kinds

KINDS = load_kinds(
    {
        "alias": {"like": "claude"},
        "mine": {"program": "/opt/my-agent"},
        "scripted": {"program": "python3", "arguments": {"always": ["agent.py"]}},
    }
)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("claude --continue", "claude"),
        ("/usr/local/bin/codex", "codex"),
        ("/usr/bin/env -u TERM A=b nice -n 5 ./gemini", "gemini"),
        ("npx -y @anthropic-ai/claude-code@latest", "claude"),
        ("pnpm dlx opencode-ai@1.2.3", "opencode"),
        ("npm exec -- @openai/codex", "codex"),
        ("uv tool run --python 3.12 --from aider-chat aider", "aider"),
        ("my-agent", "mine"),
        ("python3 other.py claude", None),
        ("cat claude", None),
        ("env", None),
    ],
)
def test_a_program_is_recognised_behind_its_runners(command, kind):
    found = kind_of_program(command.split(), KINDS.values())
    assert (found and found.name) == kind
