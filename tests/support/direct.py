"""Talking to a host's daemon and reading its database from this process, for speed."""

import sqlite3
from contextlib import closing

from host_agent.base.client import API_VERSION, Client
from host_agent.base.home import Home
from shared.errors import LongwireError


def begin(host, operation, /, *, body=b"", join_as=None, as_agent=None, **args) -> Client:
    """`as_agent` is an agent's token."""
    client = Client(Home(str(host.home)))
    request = {"v": API_VERSION, "op": operation, "args": args, "join_as": join_as, "token": as_agent}
    client.send(request, body)
    return client


def answer(host, operation, /, **args):
    """The last frame, with its `result` and `hint`, or a `LongwireError`. The daemon must be running."""
    with closing(begin(host, operation, **args)) as client:
        last = client.answer()
        client.acknowledge(last)
        return last


def ask(host, operation, /, **args):
    return answer(host, operation, **args)["result"]


def refusal(host, operation, /, **args) -> LongwireError:
    try:
        result = ask(host, operation, **args)
    except LongwireError as error:
        return error
    raise AssertionError(f"{operation} was not refused: {result}")


def sql(home, statement, *values):
    with closing(sqlite3.connect(home / "longwire.db", isolation_level=None, timeout=30)) as database:
        return database.execute(statement, values).fetchall()
