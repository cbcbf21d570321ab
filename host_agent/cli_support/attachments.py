"""The files that go with a message."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from host_agent.base.connecting import connect
from host_agent.base.enclosures import with_line
from host_agent.base.home import Home
from host_agent.base.text import check_body
from host_agent.cli_support import output
from host_agent.cli_support.calling import exchange
from host_agent.cli_support.inputs import readable
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation
from shared.errors import LongwireError

# After any other error the message may be on its way, and needs its files.
_REJECTIONS = (
    *("unknown_agent", "ambiguous_target", "unknown_message", "not_allowed", "agent_not_ready"),
    *("no_inbox", "no_reply_inbox", "mailbox_full", "wait_in_progress"),
)


@contextmanager
def attached(message: Invocation, paths: list[str]) -> Iterator[None]:
    """Publish the files, and name them in the message's body. They go again if it is rejected."""

    def ask(operation: str, **args: object) -> Json:
        with closing(connect(Home())) as client:
            answer = exchange(message.step(operation, **args), client)
        output.news(answer)
        return answer

    check_body(message.body)
    answer = ask("enclose", paths=list(map(readable, paths)))
    message.body = with_line(message.body, answer["result"]["line"])
    try:
        yield
    except LongwireError as error:
        if error.code in _REJECTIONS:
            for name in answer["result"]["new"]:
                with suppress(LongwireError):
                    ask("artifact_delete", name=name)
        raise
    if answer["hint"]:
        output.aside(answer["hint"])
