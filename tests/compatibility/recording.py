"""All that passed between some hosts and their relay, byte for byte, in the order in which it passed."""

import base64
import itertools
import json
import lzma
import threading
from contextlib import suppress
from typing import NamedTuple

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.server import serve


class Step(NamedTuple):
    connection: int
    what: str  # a frame from the "host" or the "relay"; "open", "close"; or "flush", when Redis lost all
    data: bytes = b""


class Recorder:
    """Hosts dial `url`. Set `upstream` to the relay's own."""

    def __init__(self):
        self.steps, self.upstream = [], None
        self._numbers = itertools.count(1)
        self._server = serve(self._carry, "127.0.0.1", 0, max_size=None, compression=None)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _carry(self, host):
        number = next(self._numbers)
        with connect(self.upstream + host.request.path, max_size=None, proxy=None, compression=None) as relay:
            self.steps.append(Step(number, "open"))
            (downward := threading.Thread(target=self._copy, args=(number, "relay", relay, host))).start()
            self._copy(number, "host", host, relay)
            downward.join()
            self.steps.append(Step(number, "close"))

    def _copy(self, number, side, source, sink):
        with suppress(WebSocketException):
            for data in source:
                self.steps.append(Step(number, side, data))
                sink.send(data)
        sink.close()


def write(path, steps):
    lines = (json.dumps([number, what, base64.b64encode(data).decode()]) for number, what, data in steps)
    path.write_bytes(lzma.compress("\n".join(lines).encode()))


def read(path):
    lines = map(json.loads, lzma.decompress(path.read_bytes()).splitlines())
    return [Step(number, what, base64.b64decode(data)) for number, what, data in lines]
