"""The operations of the office."""

from host_agent.base.arguments import MESSAGE
from host_agent.base.spec import CONTROL, COUNT, FLAG, PERSON, READING, TEXTS, Arg, Operation

COMMANDS = (
    Operation(
        "office",
        "See and steer every agent from a browser.",
        Arg("task", "--task TASK", "the Task to show first"),
        Arg("no_open", "--no-open", "only print the link", FLAG),
        Arg("read_only", "--read-only", "a link that can change nothing", FLAG),
        Arg("port", "--port PORT", "listen on this port of 127.0.0.1", COUNT),
        Arg("stop", "--stop", "close the office, and make every link void", FLAG),
        does=CONTROL,
        who=PERSON,
        example="--task parser",
    ),
)
INTERNAL = (
    Operation("dismiss", "Take a message off every office's list.", MESSAGE, does=CONTROL, who=PERSON),
    Operation(
        "message_text",
        "A message's body, from whichever host has it.",
        MESSAGE,
        Arg("hosts", None, type=TEXTS),
        does=READING,
        who=PERSON,
        for_hosts=True,
    ),
)
