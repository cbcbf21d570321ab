"""A steady flow of envelopes between two wire clients, which reconnect and resubmit as hosts do.

What became of every envelope is recorded on both sides, and `finish` compares the two.
"""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from websockets.exceptions import WebSocketException

from shared import limits, wire
from shared.envelope import read_header
from shared.wire import ClaimResult, Fate
from tests.support.wire_client import Connection, eventually, sent

_BRIEF = 1500
# A brief envelope races its deadline, and one that is ignored must expire.
_KINDS = ("lasting", "brief", "lasting", "ignored") * 6 + ("large",)


class _Interrupted(Exception):
    pass


@dataclass
class Trace:
    kind: str
    envelope: bytes
    epoch: str  # at the first attempt
    stored: bool = False
    forgotten: bool = False  # after the relay had said that it was stored
    outcome: str | None = None  # as the sender concluded
    held: bool = False  # by the receiver, until a claim is answered
    won: bool = False


class Traffic:
    def __init__(self, sender, receiver):
        self.sender, self.receiver = sender, receiver
        self.traces = {}
        self.epochs = {sender.welcome.epoch}
        self._seen = {}
        self._kinds = itertools.cycle(_KINDS)
        self._sending = self._asking = True

    async def __aenter__(self):
        sides = ((self.sender, self._send), (self.receiver, self._receive))
        self._tasks = [asyncio.create_task(self._keep(*side)) for side in sides]
        await self.flows()
        return self

    async def __aexit__(self, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def flows(self):
        """Until a dozen envelopes, made from now on, have been claimed."""
        start = len(self.traces)
        await self._until(lambda: sum(trace.won for trace in list(self.traces.values())[start:]) >= 12)

    async def outrun_sender(self):
        """Until there are claims that the sender won't hear of before its next login.

        If Redis loses those claims, the brief ones among them look expired, although they were delivered.
        """
        self._asking = False
        await self.flows()

    async def finish(self, lossless) -> Counter:
        """Let every envelope settle, and check it. `lossless` is whether Redis kept all its writes."""
        await self.flows()
        self._sending = False
        traces = self.traces.values()
        await self._until(lambda: all(trace.outcome and not trace.held for trace in traces))
        for trace in traces:
            what = f"{trace.kind}, {trace.outcome}, won: {trace.won}, forgotten: {trace.forgotten}"
            assert not (trace.won and trace.outcome == "not_delivered"), what
            assert trace.won or trace.kind in ("brief", "ignored"), what
            assert trace.outcome != "claimed" or trace.kind != "ignored", what
            assert not trace.forgotten or len(self.epochs) > 1, what
            if lossless:
                assert trace.outcome == ("claimed" if trace.won else "not_delivered"), what
        assert not lossless or len(self.epochs) == 1
        outcomes = Counter(trace.outcome for trace in traces)
        assert outcomes["claimed"] and outcomes["not_delivered"], outcomes
        return outcomes

    async def _until(self, condition):
        await eventually(lambda: [task.result() for task in self._tasks if task.done()] or condition())

    async def _keep(self, host, work):
        while True:
            with suppress(_Interrupted, WebSocketException, OSError):
                await self._log_in(host)
                await work(host.link)
            await host.link.close()
            await asyncio.sleep(0.25)

    async def _log_in(self, host):
        await host.dial()
        answer = await host.try_login(**self._seen.get(host, {}))
        if isinstance(answer, wire.Refusal) and answer.code == "roster_behind":
            await host.restore(answer.length)
        self._expect(host, answer, wire.Welcome)

    def _expect(self, host, answer, kind):
        if not isinstance(answer, kind):
            assert answer is None or answer.code in ("retry", "roster_behind"), answer
            raise _Interrupted
        self.epochs.add(answer.epoch)
        self._seen[host] = {"epoch": answer.epoch, "tick": answer.tick}
        return answer

    async def _send(self, link: Connection):
        self._asking = True
        while True:
            for kind in itertools.islice(self._kinds, 4 * self._sending):
                body = bytes(2 * limits.CHUNK if kind == "large" else 200)
                lifetime = _BRIEF if kind in ("brief", "ignored") else limits.HOUR
                envelope = self.sender.envelope(self.receiver, body, lifetime)
                self.traces[read_header(envelope)[0].id] = Trace(kind, envelope, self.sender.welcome.epoch)
            unsettled = [trace for trace in self.traces.values() if not trace.outcome]
            for trace in (trace for trace in unsettled if not trace.stored):
                answer = await link.submit(trace.envelope)
                if getattr(answer, "code", None) != "expired":
                    trace.stored = bool(self._expect(self.sender, answer, wire.Stored))
            # An answer with an expiry in it waits for replicas, which would slow the flow to a trickle.
            quiet = [trace for trace in unsettled if trace.kind != "ignored" or not self._sending]
            await self._ask_after(link, quiet[: limits.MAX_BATCH] if self._asking else [])
            await asyncio.sleep(0.1)

    async def _ask_after(self, link, traces):
        answer = await link.ask(wire.Query(envelopes=sent(*(trace.envelope for trace in traces))))
        for trace, fate in zip(traces, self._expect(self.sender, answer, wire.Fates).fates, strict=True):
            if fate == Fate.CLAIMED:
                trace.outcome = "claimed"
            elif fate == Fate.EXPIRED:
                trace.outcome = "not_delivered" if answer.epoch == trace.epoch else "unconfirmed"
            elif fate == Fate.UNKNOWN:
                trace.forgotten, trace.stored = trace.forgotten or trace.stored, False

    async def _receive(self, link: Connection):
        done = 0
        while link.socket.close_code is None:
            arrived = link.delivered()
            for envelope in arrived[done:]:
                trace = self.traces[read_header(envelope)[0].id]
                assert envelope == trace.envelope
                trace.held = trace.kind != "ignored"
            done = len(arrived)
            for id, trace in [(id, trace) for id, trace in self.traces.items() if trace.held]:
                answer = await link.ask(wire.Claim(sender=self.sender.id, id=id, token="0" * 32))
                trace.won |= self._expect(self.receiver, answer, wire.Claimed).result == ClaimResult.WON
                trace.held = False
            await asyncio.sleep(0.05)
