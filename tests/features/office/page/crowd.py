"""Agents that are started and driven straight through a daemon's socket, which costs no process."""

import sys
from contextlib import closing

import psutil

from host_agent.base.client import Client
from host_agent.base.home import Home
from tests.support.hosts import SCRIPTED_AGENT


def ask(host, operation, body="", token=None, /, **args):
    with closing(Client(Home(str(host.home)))) as client:
        context = {"token": token, "cwd": str(host.work), "env": host.env}
        client.request(operation, args, body.encode(), **context)
        answer = client.answer()
        client.acknowledge(answer)
        return answer["result"]


def scripted(host, name, *options):
    return [
        sys.executable,
        "-I",
        "-S",
        SCRIPTED_AGENT,
        "--log",
        str(host.folder / f"{name}.prompts"),
        *options,
    ]


class Member:
    """A scripted agent. With a `parent`, that agent starts it."""

    def __init__(self, host, name, task, *options, parent=None):
        self.host, self.name, self.parent = host, name, parent
        launch = {"name": name, "kind": "generic", "task": task, "args": scripted(host, name, *options)}
        if parent:
            self.id = parent.ask("start", host=host.name, cwd="~", **launch)["id"]
        else:
            self.id = ask(host, "start", **launch)["id"]
        self._token = psutil.Process(ask(host, "explain", target=self.id)["pid"]).environ()["LONGWIRE_TOKEN"]

    def ask(self, operation, body="", /, **args):
        return ask(self.host, operation, body, self._token, **args)

    def send(self, receiver, body="Hello", **args):
        return self.ask("send", body, target=receiver.id, **args)

    def report(self, status):
        self.ask("report", status=status)
