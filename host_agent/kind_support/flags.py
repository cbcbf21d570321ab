"""Finds and removes flags among the arguments that a person gave for an agent."""

from collections.abc import Collection, Sequence


def take_flag(
    args: Sequence[str], names: Collection[str], has_value: bool = True
) -> tuple[list[str], list[str]]:
    """The values of each `NAME VALUE` or `NAME=VALUE` ("" for a bare NAME), and the other arguments."""
    values: list[str] = []
    others: list[str] = []
    ahead = list(args)
    while ahead and ahead[0] != "--":
        word = ahead.pop(0)
        name, equals, value = word.partition("=")
        if name not in names:
            others.append(word)
        elif has_value and not equals and ahead and not ahead[0].startswith("-"):
            values.append(ahead.pop(0))
        else:
            values.append(value)
    return values, others + ahead
