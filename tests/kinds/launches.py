"""What the tests of a launch share, besides the `plan` fixture."""

from itertools import pairwise

OLD, NEW = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "theirs"}]}


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


def values(launch, flag):
    return [value for name, value in pairwise(launch.argv) if name == flag]
