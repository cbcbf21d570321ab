"""What the command gives by itself, with no feature's help."""

from typing import Annotated, NotRequired, TypedDict


class ArgumentHelp(TypedDict):
    label: Annotated[str, "as usage shows it"]
    help: str
    type: str
    required: bool
    default: object
    choices: list[str]


class CommandHelp(TypedDict):
    name: str
    summary: str
    arguments: list[ArgumentHelp]
    example: str
    group: NotRequired[Annotated[str, "its heading, in a list of commands"]]


class CommandList(TypedDict):
    commands: list[CommandHelp]


class VersionView(TypedDict):
    version: str


class CompletionScript(TypedDict):
    script: str


class Welcome(TypedDict):
    """Where things stand."""

    running: Annotated[bool, "the daemon runs"]
    host: str | None
    relay: str | None
    statuses: Annotated[dict[str, int], "how many agents have each status"]
    next: Annotated[str, "the next step, in words"]
