"""Talking to a host's daemon and reading its database from this process, for speed."""

import sqlite3
from contextlib import closing

from host_agent.base.client import API_VERSION, Client
from host_agent.base.home import Home


def begin(host, operation, *, body=b"", join_as=None, token=None, **args) -> Client:
    client = Client(Home(str(host.home)))
    client.send({"v": API_VERSION, "op": operation, "args": args, "join_as": join_as, "token": token}, body)
    return client


def ask(host, operation, **args):
    """The operation's result, or its `LongwireError`. The daemon must be running."""
    with closing(begin(host, operation, **args)) as client:
        answer = client.answer()
        client.acknowledge(answer)
        return answer["result"]


def sql(home, statement, *values):
    with closing(sqlite3.connect(home / "longwire.db", isolation_level=None, timeout=30)) as database:
        return database.execute(statement, values).fetchall()
