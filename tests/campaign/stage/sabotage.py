"""Bugs for `--sabotage` to plant in the daemons, to show from end to end that the campaign catches each.

Each strikes the first message that passes its way and that no other has taken.
"""

from host_agent.kind_support.verdicts import Outcome
from host_agent.mail.receiving import prompts
from host_agent.mail.receiving.gate_queue import GateQueue
from shared.status import MessageKind

_victims = {}


def strikes(bug, message):
    is_plain = message.kind is MessageKind.NOTICE and message.size < 1000
    if is_plain and bug not in _victims and message.id not in _victims.values():
        _victims[bug] = message.id
        return True
    return False


def haunts(bug, message):
    """For a bug that shows only if this try to type the message succeeds."""
    return strikes(bug, message) or _victims.get(bug) == message.id


def wraps(owner, name):
    original = getattr(owner, name)
    return lambda wrapper: setattr(owner, name, lambda *args, **more: wrapper(original, *args, **more))


@wraps(GateQueue, "next_for")
def _(next_for, gate, receiver):
    waiting = []
    for message in next_for(gate, receiver):
        if strikes("false_status", message):
            gate.record(gate.begin([message]), Outcome.TAKEN)
        elif not haunts("lost", message):
            waiting.append(message)
    if len(waiting) > 1 and waiting[0].sender == waiting[1].sender and haunts("out_of_order", waiting[0]):
        waiting[:2] = waiting[1::-1]
    return iter(waiting)


@wraps(GateQueue, "_finish")
def _(finish, gate, message, outcome, **more):
    if outcome is Outcome.TAKEN and strikes("twice", message):
        outcome = Outcome.NOT_TAKEN
    elif strikes("unexplained", message):
        outcome = Outcome.UNKNOWN
    finish(gate, message, outcome, **more)


@wraps(prompts, "frame")
def _(frame, message, body, **more):
    if haunts("invented", message):
        return frame(message, body, **more) + frame(message, "unheard-of", **more)
    return frame(message, body + "!" * haunts("altered", message) if isinstance(body, str) else body, **more)
