"""Mistakes that mypy must refuse. `scripts/lint` checks this file, and fails on a needless `ignore`."""

from typing import TypedDict

from host_agent.access.party import Party
from host_agent.agents.card import Card
from host_agent.base import arg
from host_agent.base.spec import READING, AtTarget, Operation
from host_agent.cli_support.calling import show_own
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.operations.binding import handle, handle_at_target
from host_agent.operations.call import Answer, Call, Perform
from host_agent.operations.remote import Remote


class Lines(TypedDict):
    lines: list[str]


class Count(TypedDict):
    count: int


class Tail(Operation["Lines"], name="tail", does=READING):
    path: str = arg.text("PATH")
    last: int | None = arg.count("--last N", "only these", default=None)


class Peek(AtTarget["Lines"], name="peek", does=READING):
    pass


class Misparsed(Operation["Lines"], name="misparsed", does=READING):
    number: int = arg.text("NUMBER")  # type: ignore[assignment]
    never_absent: str = arg.text("--name NAME", default=None)  # type: ignore[arg-type]
    word: str = arg.flag("--word")  # type: ignore[assignment]


async def tail(call: Call, args: Tail) -> Answer[Lines]:
    return Answer({"lines": [args.path]})


async def peek(call: Call, args: Peek, card: Card) -> Answer[Lines]:
    return Answer({"lines": [args.last]})  # type: ignore[attr-defined]


async def wrong_result(call: Call, args: Tail) -> Answer[Count]:
    return Answer({"count": 1})


async def wrong_arguments(call: Call, args: Peek) -> Answer[Lines]:
    return Answer({"line": args.target})  # type: ignore[typeddict-item, typeddict-unknown-key]


def run_tail(invocation: Invocation[Tail]) -> int:
    show_own(invocation, Count(count=1), "")  # type: ignore[misc]
    return 0


handle(Tail, tail)
handle(Tail, wrong_result)  # type: ignore[arg-type]
handle(Tail, wrong_arguments)  # type: ignore[arg-type]
handle_at_target(Peek, peek)
handle_at_target(Tail, peek)  # type: ignore[arg-type]

shows(Tail, lambda result: result["lines"][0])
shows(Tail, lambda result: result["text"])  # type: ignore[typeddict-item]
runs(Tail, run_tail)
runs(Peek, run_tail)  # type: ignore[arg-type]


async def calls(perform: Perform, remote: Remote, caller: Party) -> int:
    await perform(caller, Tail())  # type: ignore[call-arg]
    await perform(caller, Tail(path="log", last="3"))  # type: ignore[arg-type]
    return (await remote.ask(caller, "gpu", Tail(path="log"))).result["lines"]  # type: ignore[return-value]
