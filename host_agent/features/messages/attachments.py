"""The files that go with a message."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from host_agent.base.connecting import connect
from host_agent.base.enclosures import with_line
from host_agent.base.home import Home
from host_agent.base.spec import Operation
from host_agent.base.text import check_body
from host_agent.cli_support import output
from host_agent.cli_support.calling import DaemonReply, exchange
from host_agent.cli_support.parsing import Invocation
from host_agent.features.artifacts.commands import ArtifactDelete, EncloseFiles
from host_agent.features.messages.commands import SendMessage, SendReply
from shared.errors import LongwireError

R = TypeVar("R")

# After any other error the message may be on its way, and needs its files.
_REJECTIONS = (
    *("unknown_agent", "ambiguous_target", "unknown_message", "not_allowed", "agent_not_ready"),
    *("no_inbox", "no_reply_inbox", "mailbox_full", "wait_in_progress"),
)


@contextmanager
def attached(message: Invocation[SendMessage | SendReply]) -> Iterator[None]:
    """Publish the files, and name them in the message's body. They go again if it is rejected."""

    def ask(step: Operation[R]) -> DaemonReply[R]:
        with closing(connect(Home())) as client:
            reply = exchange(message.step(step), client)
        reply.show_news()
        return reply

    args = message.args
    check_body(args.body)
    enclosed = ask(EncloseFiles(paths=list(map(message.inputs.readable, args.attach))))
    args.body = with_line(args.body, enclosed.result["line"])
    try:
        yield
    except LongwireError as error:
        if error.code in _REJECTIONS:
            for name in enclosed.result["new"]:
                with suppress(LongwireError):
                    ask(ArtifactDelete(name=name))
        raise
    if enclosed.hint:
        output.aside(enclosed.hint)
