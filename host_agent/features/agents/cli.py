"""The commands about agents."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.agents.commands import (
    AnswerQuestion,
    ApproveDialog,
    ArchiveAgent,
    ConfigureAgent,
    DeleteAgent,
    DenyDialog,
    ExplainAgent,
    ForkAgent,
    ListAgents,
    PressKeys,
    ReadScreen,
    ReadTranscript,
    RenameAgent,
    ReportStatus,
    ResumeAgent,
    StartAgent,
    StopAgent,
    WaitForAgent,
    WhoAmI,
)
from host_agent.features.messages.cli import letter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def run_report(invocation: Invocation[ReportStatus]) -> int:
    """Silent, because output on an agent's own terminal would look like work."""
    return call(invocation, lambda _: "")


def run_list(invocation: Invocation[ListAgents]) -> int:
    def render(agents: list[Json]) -> str:
        return listing(agents, invocation.args.tree)

    if not invocation.args.watch:
        return call(invocation, render)
    from host_agent.features.agents.watch_list import watch

    return watch(invocation, render)


def summary(agent: Json) -> str:
    return f"{label(agent)} ({agent['kind']}, {agent['id'][:8]}): {_status(agent)}"


def _status(agent: Json) -> str:
    if agent.get("deleted") or agent["archived"]:
        return "deleted" if agent.get("deleted") else "archived"
    status = f"{agent['status']} ({agent['dialog']})" if agent["dialog"] else str(agent["status"])
    if agent.get("failure") and agent["status"] not in ("blocked", "paused"):
        status += ", turn failed"
    if stall := agent.get("stall"):
        status += f", stalled ({stall['code']})"
    return (
        status if agent["host_state"] == "online" else f"{status} when last seen; host {agent['host_state']}"
    )


def listing(agents: list[Json], as_tree: bool) -> str:
    if not agents:
        return "No agents. Start one with `longwire run claude`."
    placed = _family(agents) if as_tree else ((0, agent) for agent in agents)
    rows = [
        [
            f"{'│ ' * (depth - 1)}{'└ ' * bool(depth)}{agent['name'] or '-'}",
            agent["id"][:8],
            agent["kind"],
            agent["host"],
            _status(agent),
            agent["task"],
            _notes(agent),
            agent["cwd"],
        ]
        for depth, agent in placed
    ]
    table = output.table(
        "NAME ID KIND HOST STATUS TASK NOTES FOLDER", rows, spare="FOLDER NOTES TASK ID KIND"
    )
    mishaps = [f"{label(agent)}: {each}" for agent in agents for each in _mishaps(agent)]
    return "\n".join([table, "", *mishaps]) if mishaps else table


def _mishaps(agent: Json) -> Iterator[str]:
    """Below the table, which would cut them short."""
    if stall := agent.get("stall"):
        yield f"its messages have waited since {output.moment(stall['since'])}. {stall['detail']}"
    if (failure := agent.get("failure")) and not agent["archived"]:
        reset = f", until {output.moment(failure['resets_at'])}" if failure["resets_at"] else ""
        yield f"its last turn failed ({failure['cause']}{reset}): {failure['text']}"
    if left := agent.get("left_running"):
        yield "it left running: " + ", ".join(f"{each['name']} (pid {each['pid']})" for each in left)


def _notes(agent: Json) -> str:
    notes = [
        *(f"role {role}" for role in agent["roles"]),
        agent["branch"] and f"branch {agent['branch']}",
        agent["hidden"] and "hidden",
        *(f"can't {what}: {why}" for what, why in agent["why_not"].items()),
    ]
    return "; ".join(filter(None, notes))


def _family(agents: list[Json]) -> Iterator[tuple[int, Json]]:
    """Each agent after its parent, with its depth. A child in another Task is at the top of that one."""
    task_of = {agent["id"]: agent["task"] for agent in agents}
    children: dict[str | None, list[Json]] = {}
    for agent in agents:
        children.setdefault(
            agent["parent"] if task_of.get(agent["parent"]) == agent["task"] else None, []
        ).append(agent)
    stack = [(0, agent) for agent in reversed(children.get(None, []))]
    while stack:
        yield (placed := stack.pop())
        stack += [(placed[0] + 1, child) for child in reversed(children.pop(placed[1]["id"], []))]


def _entry(entry: Json) -> str:
    """Indented, so that no text can pass for the start of another entry."""
    text = "\n".join(f"  {line}" for line in entry["text"].splitlines())
    return f"{entry['role']}{' at ' + entry['time'] if entry['time'] else ''}:\n{text}"


def _explanation(agent: Json) -> str:
    verbs = "approve|deny|answer" if agent["dialog"] == "question" else "approve|deny"
    verbs = "answer|deny" if agent.get("questions") else verbs
    request = "".join(f"\n  {line}" for line in (agent.get("request") or "").splitlines())
    fields = output.fields(
        {
            "agent": summary(agent),
            "signal": agent["signal"],
            "trouble": "; ".join(_mishaps(agent)),
            "way": agent.get("way") and f"{agent['way']}: {agent['why']}",
            "gate": f"{agent['waiting_for'] or 'open'}: {agent['detail']}",
            "answer": agent["seen"] and f"longwire {verbs} {label(agent)} --seen {agent['seen']}",
            "tested": agent.get("tested_version") and f"with {agent['kind']} {agent['tested_version']}",
        }
    )
    return f"{fields}\n\nIt asks:{request}" if request else fields


RUNNERS = (
    shows(StartAgent, summary),
    runs(ListAgents, run_list),
    shows(WhoAmI, lambda me: f"a person on {me['host']}" if me["id"] == "person" else summary(me)),
    shows(ReadScreen, lambda screen: screen["text"]),
    shows(ReadTranscript, lambda transcript: "\n\n".join(map(_entry, transcript["entries"]))),
    shows(ExplainAgent, _explanation),
    shows(WaitForAgent, lambda agent: "\n\n".join([summary(agent), *map(letter, agent["incoming"])])),
    runs(ReportStatus, run_report),
    shows(PressKeys, summary),
    shows(ApproveDialog, lambda agent: f"You answered this:\n{agent['answered']}\n\n{summary(agent)}"),
    shows(DenyDialog, lambda agent: f"You answered this:\n{agent['answered']}\n\n{summary(agent)}"),
    shows(AnswerQuestion, lambda agent: f"You answered this:\n{agent['answered']}\n\n{summary(agent)}"),
    shows(StopAgent, summary),
    shows(ResumeAgent, summary),
    shows(ForkAgent, summary),
    shows(ConfigureAgent, summary),
    shows(RenameAgent, summary),
    shows(ArchiveAgent, summary),
    shows(DeleteAgent, summary),
)
