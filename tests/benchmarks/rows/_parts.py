"""What no delivery could do without, each done the plainest way, with real processes at the other end."""

import os
import socket
import sqlite3
import subprocess
import sys
import tty
from contextlib import ExitStack, closing, contextmanager

import redis

from shared import envelope
from shared.keys import HostKeys, Purpose
from shared.names import new_id
from shared.roster import Head
from tests.benchmarks.measuring import milliseconds
from tests.support.servers import RedisServer


class Sealing:
    def __init__(self):
        self._sender, self._receiver = HostKeys.generate(), HostKeys.generate()
        self._header = {"id": new_id(), "deadline": 1, "head": Head(1, "0" * 64)}

    def seal(self, body):
        return envelope.seal(
            Purpose.MAIL, body, sender=self._sender, receiver=self._receiver.public, **self._header
        )

    def open(self, sealed):
        return envelope.unseal(Purpose.MAIL, sealed, sender=self._sender.public, receiver=self._receiver)


@contextmanager
def durable_redis(folder):
    with (
        RedisServer(folder / "baseline") as server,
        redis.Redis(port=server.port, host="127.0.0.1") as client,
    ):
        yield client


@contextmanager
def echo(ours, theirs):
    """A function that takes bytes there and back. A Python process answers at descriptor `theirs`."""
    code = "import os\nwhile data := os.read(0, 65536): os.write(0, data)"
    with subprocess.Popen([sys.executable, "-I", "-S", "-c", code], stdin=theirs) as process:

        def round_trip(data):
            left = os.write(ours, data)
            while left:
                left -= len(os.read(ours, left))

        try:
            yield round_trip
        finally:
            process.kill()


@contextmanager
def tcp_pair():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as near,
        listener.accept()[0] as far,
    ):
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield near, far


class Parts(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder, self._sealing = folder, Sealing()

    def __enter__(self):
        enter = self.enter_context
        self._redis = enter(durable_redis(self._folder))
        self._database = enter(closing(sqlite3.connect(self._folder / "baseline.db", isolation_level=None)))
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "CREATE TABLE messages (body BLOB)"
        )
        self._tcp = enter(echo(*(end.fileno() for end in enter(tcp_pair()))))
        self._unix = enter(echo(*(enter(end).fileno() for end in socket.socketpair())))
        terminal = os.openpty()
        tty.setraw(terminal[1])
        for end in terminal:
            self.callback(os.close, end)
        self._pty = enter(echo(*terminal))
        return self

    def time(self, body):
        """Milliseconds for each sort of part of one delivery."""
        sealed = self._sealing.seal(body)
        return {
            "sealing and opening": milliseconds(lambda: self._sealing.open(self._sealing.seal(body))),
            "3 commits": milliseconds(lambda: self._commit(body)),
            "2 Redis writes and a read": milliseconds(lambda: self._store_and_claim(sealed)),
            "10 hops": milliseconds(lambda: self._hop(sealed)),
        }

    def _commit(self, body):
        """The sender accepts it; the receiver stores it, and records that it is about to type it."""
        for _ in range(3):
            self._database.execute("INSERT INTO messages VALUES (?)", (body,))

    def _store_and_claim(self, sealed):
        entry = self._redis.xadd("mailbox", {"envelope": sealed})
        assert self._redis.xrange("mailbox", entry, entry) and self._redis.xdel("mailbox", entry)

    def _hop(self, data):
        """A round trip is two hops.

        TCP: submit, deliver, claim and its answer. Unix sockets: the request, the paste, its echo and the
        Enter. The PTY: the paste and its echo.
        """
        for round_trip in (self._tcp, self._tcp, self._unix, self._unix, self._pty):
            round_trip(data)
