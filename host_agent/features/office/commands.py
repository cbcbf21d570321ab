"""The operations of the office."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import MESSAGE_ID
from host_agent.base.spec import CONTROL, PERSON, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.office.results import DismissedMessage, MessageBody, OfficeLink


class OpenOffice(
    Operation["OfficeLink"], name="office", does=CONTROL, who=PERSON, daily=True, example="--task parser"
):
    """See and steer every agent from a browser."""

    task: str | None = arg.text("--task TASK", "the Task to show first", default=None)
    no_open: bool = arg.flag("--no-open", "only print the link")
    read_only: bool = arg.flag("--read-only", "a link that can change nothing")
    port: int | None = arg.count("--port PORT", "listen on this port of 127.0.0.1", default=None)
    stop: bool = arg.flag("--stop", "close the office, and make every link void")


class DismissMessage(Operation["DismissedMessage"], name="dismiss", does=CONTROL, who=PERSON, internal=True):
    """Take a message off every office's list."""

    id: str = arg.text("MESSAGE_ID", MESSAGE_ID)


class MessageText(
    Operation["MessageBody"], name="message_text", does=READING, who=PERSON, for_hosts=True, internal=True
):
    """A message's body, from whichever host has it."""

    id: str = arg.text("MESSAGE_ID", MESSAGE_ID)
    hosts: list[str] = arg.texts()
