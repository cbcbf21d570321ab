"""A real Redis in step with simulated time: it answers at once, and its TIME is the simulation's."""

import hashlib
import socket

import hiredis

from tests.properties.simulation import START, Socket
from tests.support.servers import RedisServer

_TIME = b"cjson.decode(redis.call('GET', 'clock'))"
_MARKER = b"end of this batch"
_PING = hiredis.pack_command(("PING", _MARKER))


def redis_server(folder):
    """Not durable, so that any restart may lose writes."""
    return RedisServer(folder, "--appendonly", "no", "--enable-debug-command", "yes")


class SteppedRedis:
    def __init__(self, server, loop):
        self.port = server.port
        self.lines = []
        self.scripts = {}  # the digest of each that the relay loaded, and of what Redis got
        self._loop = loop
        self._own = _dial(self.port)
        self._run("FLUSHALL")
        self.back_up()

    def close(self):
        self._own.close()

    def back_up(self):
        self._run("SAVE")

    def restart(self):
        """The relay sees its connections close and another server answer."""
        self._run("DEBUG", "CHANGE-REPL-ID")
        for line in list(self.lines):
            line.abort()

    def restore(self):
        self._run("DEBUG", "RELOAD", "NOSAVE")
        self.restart()

    def empty(self):
        self._run("FLUSHALL")
        self.restart()

    def clock(self):
        seconds, microseconds = divmod(int(self._loop.elapsed * 1e6), 10**6)
        return hiredis.pack_command(("SET", "clock", f'["{START + seconds}","{microseconds}"]'))

    def _run(self, *command):
        assert _exchange(self._own, hiredis.pack_command(command)) == b"+OK\r\n"


class RedisLine(Socket):
    def __init__(self, protocol, redis):
        super().__init__(protocol)
        self._redis = redis
        self._socket = _dial(redis.port)
        self._commands = hiredis.Reader()
        self.subscribed = False
        redis.lines.append(self)

    def write(self, data):
        if self.closed:
            return
        self._commands.feed(data)
        batch = [self._on_simulated_time(command) for command in iter(self._commands.gets, False)]
        self.subscribed |= any(b"SUBSCRIBE" in command[0] for command in batch)
        packed = b"".join(hiredis.pack_command(tuple(command)) for command in batch)
        if self.subscribed:
            self.receive(_exchange(self._socket, packed))
            return
        self.receive(_exchange(self._socket, self._redis.clock() + packed).removeprefix(b"+OK\r\n"))
        if any(command[0].startswith(b"EVAL") for command in batch):
            for line in self._redis.lines:
                if line.subscribed and (news := _exchange(line._socket, b"")):
                    line.receive(news)

    def abort(self):
        if not self.closed:
            self._redis.lines.remove(self)
            self._socket.close()
        super().abort()

    def _on_simulated_time(self, command):
        scripts = self._redis.scripts
        match command:
            case [b"TIME"]:
                return [b"EVAL", b"return " + _TIME, b"0"]
            case [b"EVAL", source, *rest]:
                stepped = source.replace(b"redis.call('TIME')", _TIME)
                scripts[_digest(source)] = _digest(stepped)
                return [b"EVAL", stepped, *rest]
            case [b"EVALSHA", digest, *rest]:
                return [b"EVALSHA", scripts.get(digest, b"0" * 40), *rest]
        return command


def _digest(source):
    return hashlib.sha1(source).hexdigest().encode()


def _dial(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def _exchange(connection, commands):
    """All that Redis says before it answers a PING that follows the commands."""
    connection.sendall(commands + _PING)
    said, echo = b"", b"$%d\r\n%s\r\n" % (len(_MARKER), _MARKER)
    while not said.endswith(echo):
        received = connection.recv(1 << 20)
        assert received, "Redis has gone"
        said += received
    return said.removesuffix(echo).removesuffix(b"*2\r\n$4\r\npong\r\n")
