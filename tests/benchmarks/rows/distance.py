"""The same delivery, with each host a 50 ms round trip from the relay."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from tests.benchmarks.measuring import Result, at_most, medians, milliseconds
from tests.benchmarks.rows._parts import echo
from tests.benchmarks.rows._sending import SMALL, Receiver, text_of, two_hosts

ONE_WAY = 0.025


class LongCable:
    """Makes every byte late. It uses threads, because an event loop rounds each delay up to a millisecond."""

    upstream = None  # HOST:PORT

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = self._listener.getsockname()
        self.url = f"ws://127.0.0.1:{self.address[1]}"
        _in_background(self._accept)
        return self

    def __exit__(self, *_):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                host, port = self.upstream.split(":")
                far = socket.create_connection((host, int(port)))
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    under_way = SimpleQueue()
                    _in_background(_take, source, under_way)
                    _in_background(_give, sink, under_way)


def _take(source, under_way):
    with suppress(OSError):
        while data := source.recv(65536):
            under_way.put((time.monotonic() + ONE_WAY, data))
    under_way.put(None)


def _give(sink, under_way):
    with suppress(OSError):
        for due, data in iter(under_way.get, None):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def _in_background(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()


def measure(folder, quick):
    with (
        LongCable() as cable,
        LongCable() as twin,
        socket.create_server(("127.0.0.1", 0)) as listener,
        two_hosts(folder, cable) as (laptop, gpu),
    ):
        agent = Receiver(laptop, gpu, "worker")
        twin.upstream = f"127.0.0.1:{listener.getsockname()[1]}"
        with (
            socket.create_connection(twin.address) as near,
            listener.accept()[0] as far,
            echo(near.fileno(), far.fileno()) as round_trip,
        ):
            delivery, trip = medians(
                8 if quick else 20,
                lambda: agent.time_from_socket(text_of(SMALL)),
                lambda: milliseconds(lambda: round_trip(bytes(SMALL))),
                warm_up=2,
            )
    what = "the same, with 50 ms there and back between each host and the relay"
    yield Result(what, delivery, "ms", "that round trip, as measured", trip, at_most(2.2))
