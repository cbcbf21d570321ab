"""Real hosts that keep sending each other's agents numbered messages, while a test breaks things."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.direct import ask
from tests.support.servers import wait_until


class Conversation:
    def __init__(self, one, other):
        self._lanes = [(one, other.start("far"), []), (other, one.start("near"), [])]
        for host, agent, _ in self._lanes:
            host.agent(agent.name)
        self._enough = threading.Event()
        self._most = 0  # so that a slow machine doesn't get ever more to do

    def __enter__(self):
        self._pool = ThreadPoolExecutor(1)
        self._sending = self._pool.submit(self._send)
        return self

    def __exit__(self, *_):
        self._enough.set()
        self._pool.shutdown()

    def flows(self):
        """Until both agents have heard a message that was sent after now. More follow it."""
        self._most = len(self._lanes[0][2]) + 25
        for agent, number in [(agent, len(sent) + 1) for _, agent, sent in self._lanes]:
            wait_until(
                lambda it=agent, text=f"<{number}>": self._sending.done() or text in it.heard,
                f"{agent.name} to hear message {number}",
            )
        assert not self._sending.done(), self._sending.result()

    def finish(self):
        """Each was typed once and in order, and its sender knows that it was delivered."""
        self.flows()
        self._enough.set()
        self._sending.result()
        for host, agent, sent in self._lanes:
            for message in sent:
                host.wait_for(message, status="delivered")
            agent.wait_to_hear(f"<{len(sent) - 1}>")
            assert list(map(int, re.findall(r"<(\d+)>", agent.heard))) == list(range(len(sent)))

    def _send(self):
        while not self._enough.wait(0.1):
            for host, agent, sent in self._lanes:
                if len(sent) < self._most:
                    sent.append(ask(host, "send", target=agent.name, body=f"<{len(sent)}>".encode()))
