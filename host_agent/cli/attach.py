"""`run` and `attach`: the commands that hand the person's terminal to an agent."""

import os

from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.cli import output
from host_agent.cli.calling import ask_daemon, begin, exchange
from host_agent.cli.output import label
from host_agent.cli.parsing import Invocation
from host_agent.cli.viewer import DETACH_KEY, view
from shared.errors import LongwireError


def run_run(invocation: Invocation) -> int:
    invocation.args["size"] = _terminal_size("`longwire start` needs none")
    answer = exchange(invocation)
    output.news(answer)
    agent = answer["result"]["id"]
    try:
        return run_attach(
            Invocation("attach", {"target": agent, "read_only": False}, b"", invocation.as_json, None)
        )
    except LongwireError as error:
        if error.code != "agent_not_ready":
            raise
        said = ask_daemon(connect(Home()), "read", target=agent)["text"]
        raise LongwireError(
            error.code, f"It exited at once, so check its arguments. It said:\n{said}"
        ) from None
    finally:
        if answer.get("hint"):  # not before, since the agent's screen would cover it
            output.aside(answer["hint"])


def run_attach(invocation: Invocation) -> int:
    invocation.args["size"] = _terminal_size("`longwire read` shows a screen without one")
    client = begin(invocation)
    # A refusal comes before the terminal is touched.
    agent = client.answer(until="attached")["attached"]
    detached = view(client, invocation.args["read_only"])
    client.close()
    if client.last and "error" in client.last:
        raise LongwireError(**client.last["error"])
    again = f"`longwire attach {label(agent)}`"
    if not detached and client.last is None:
        raise LongwireError(
            "daemon_gone", f"The daemon stopped, and the agent keeps running. Return with {again}."
        )
    agent = client.last["result"] if client.last else agent
    if invocation.as_json:
        output.as_json(agent)
    elif detached:
        output.aside(f"Detached with {DETACH_KEY}. It keeps running; return with {again}.")
    else:
        output.aside(
            f"{label(agent)} has exited. `longwire resume {label(agent)}` continues its conversation."
        )
    return 1 if not detached and agent["exit_code"] else 0


def _terminal_size(instead: str) -> list[int]:
    if not (os.isatty(0) and os.isatty(1)):
        raise LongwireError("no_terminal", f"This command needs a terminal; {instead}.")
    columns, lines = os.get_terminal_size(1)
    return [columns or 80, lines or 24]
