"""What the operations about routines give."""

from typing import Annotated, Literal, NotRequired, TypedDict

from host_agent.operations.results import PartyView, Time

RoutineState = Literal["proposed", "approved", "paused", "declined"]
RunState = Literal["starting", "started", "running", "exited", "sent", "failed", "interrupted"]


class RunView(TypedDict):
    id: str
    time: Time
    state: RunState
    terminal: Annotated[str | None, "the target that `read` shows a command's output by"]
    exit_code: int | None
    message: Annotated[str | None, "the id of a prompt's message"]
    trouble: Annotated[str | None, "why it didn't start"]


class RoutineFields(TypedDict):
    id: str
    name: str
    task: str
    host: Annotated[str, "where it runs"]
    state: RoutineState
    digest: Annotated[str, "of all that a person approves"]
    text: Annotated[str, "all of that, in words"]
    shown: Annotated[str, "its command or prompt, with nothing in it that can't be seen"]
    cron: str | None
    zone: str | None
    when: Annotated[str | None, "its schedule, in words"]
    upcoming: Annotated[list[Time], "its next times, as they would be if it were approved"]
    due_at: Time | None
    proposed_by: PartyView
    proposed_at: Time
    runs: Annotated[list[RunView], "the latest, oldest first"]
    skipped: Annotated[int, "how often it was due while its latest run went on"]
    deleted: NotRequired[bool]


class CommandRoutine(RoutineFields):
    type: Literal["command"]
    command: list[str]
    cwd: str
    shown_cwd: Annotated[str, "`cwd`, with nothing in it that can't be seen"]


class PromptRoutine(RoutineFields):
    type: Literal["prompt"]
    prompt: str
    agent: Annotated[str, "the id of the agent that gets it"]


RoutineView = CommandRoutine | PromptRoutine
