"""What the demo shows. Every line of output is a real command's, and every outcome is checked."""

import time
from collections.abc import Callable

from host_agent.demo.results import DemoOutcome
from host_agent.demo.terminal import command_for
from host_agent.demo.world import DemoWorld
from host_agent.operations.results import AwaitedMessage, ErrorView, MessageView
from shared.errors import LongwireError

_AGENT = command_for("agent")
_PATIENCE = 20


class Story:
    def __init__(self, world: DemoWorld, say: Callable[[str], None]) -> None:
        self._world = world
        self._say = say

    def tell(self) -> DemoOutcome:
        self._set_up()
        return {
            "redis": "real" if self._world.has_real_redis else "fakeredis",
            "request": self._request_and_reply(),
            "offline": self._offline_host(),
            "expired": self._expiry(),
            "revoked": self._revocation(),
        }

    def _set_up(self) -> None:
        self._say("1. A relay and two hosts, in a temporary folder")
        if not self._world.has_real_redis:
            self._say("   No Redis is installed, so an in-memory stand-in (fakeredis) takes its place.")
        self._say(f"   server$ longwire-relay serve\n     Listening at {self._world.serve()}")
        self._say("   server$ longwire-relay invite")
        self._show("laptop", "enroll", self._world.first_token(), "--name", "laptop", "--yes")
        self._say("   laptop$ longwire invite")
        self._show("gpu", "enroll", self._world.ask("laptop", "invite")["token"], "--name", "gpu", "--yes")
        self._show("laptop", "start", "lead", "--kind", "generic", "--", *_AGENT)
        self._show("gpu", "start", "reviewer", "--kind", "generic", "--", *_AGENT)

    def _request_and_reply(self) -> AwaitedMessage:
        self._say("\n2. lead asks reviewer, on the other host, and the reply becomes its next turn")
        self._show("laptop", "send", "lead", "Ask reviewer: Is the retry logic right?", "--wait")
        request = self._latest("request")
        request = self._await(request, "replied")
        assert request["reply"]
        self._await(request["reply"], "delivered")
        self._show("laptop", "read", "reviewer")
        self._show("laptop", "read", "lead")
        return request

    def _offline_host(self) -> AwaitedMessage:
        self._say("\n3. gpu goes offline. The relay holds a message until it is back")
        self._show("gpu", "down")
        self._show("laptop", "send", "reviewer", "Run the nightly benchmarks.")
        message = self._await(self._latest("notice"), "queued")
        self._show("gpu", "up", quietly=True)
        message = self._await(message, "delivered")
        self._show("laptop", "messages", "--last", "1")
        return message

    def _expiry(self) -> MessageView:
        self._say("\n4. gpu stays away too long. Here that is 2 seconds, in place of 24 hours")
        self._show("gpu", "down")
        self._say("   server$ longwire-relay serve --message-ttl 2s")
        self._world.serve("--message-ttl", "2s")
        self._until(
            lambda: self._world.ask("laptop", "status")["relay"] == "connected", "laptop to reconnect"
        )
        self._show("laptop", "send", "reviewer", "Deploy the model.", "--wait", expect=3)
        return self._latest("notice")

    def _revocation(self) -> ErrorView:
        self._say("\n5. gpu is revoked, and both ends refuse")
        self._show("laptop", "revoke", "gpu", "--yes")
        self._show("laptop", "send", "reviewer", "Are you there?", expect=1)
        self._show("gpu", "up", quietly=True)
        self._show("gpu", "send", "lead", "Let me back in.", expect=1)
        error: ErrorView = self._world.ask("gpu", "send", "lead", "Let me back in.", expect=1)["error"]
        return error

    def _latest(self, kind: str) -> MessageView:
        def sent() -> list[MessageView]:
            return [each for each in self._world.ask("laptop", "messages") if each["kind"] == kind]

        self._until(sent, f"a {kind}")
        return sent()[-1]

    def _until(self, holds: Callable[[], object], what: str) -> None:
        give_up = time.monotonic() + _PATIENCE
        while not holds():
            if time.monotonic() > give_up:
                raise LongwireError("demo_failed", f"Gave up waiting for {what}. Try again.")

    def _await(self, message: MessageView, status: str) -> AwaitedMessage:
        words = message["id"], "--until", status, "--timeout", str(_PATIENCE)
        awaited: AwaitedMessage = self._world.ask("laptop", "message", *words)
        return awaited

    def _show(self, host: str, *words: str, expect: int = 0, quietly: bool = False) -> None:
        shown = (*words[: words.index("--")], "--", "scripted-agent") if "--" in words else words
        self._say(f"   {host}$ longwire {' '.join(map(_as_typed, shown))}")
        done = self._world.checked(host, *words, expect=expect)
        if not quietly:
            self._say("\n".join(f"     {line}" for line in (done.stdout + done.stderr).splitlines()))


def _as_typed(word: str) -> str:
    return f"{word[:16]}…" if word.startswith("lw1_") else f'"{word}"' if " " in word else word
