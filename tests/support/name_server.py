"""Stands in for Docker's DNS, in which a service's name has the address of each of its running containers."""

import socket
import socketserver
import struct
import threading

_A = 1


class NameServer(socketserver.UDPServer):
    """Answers every name with `addresses()`."""

    def __init__(self, addresses):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self._addresses = addresses

    def __enter__(self):
        self._thread = threading.Thread(target=self.serve_forever, args=(0.05,))
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self._thread.join()
        self.server_close()

    def finish_request(self, request, client_address):
        query, channel = request
        question = query[12 : query.index(0, 12) + 5]
        found = self._addresses() if int.from_bytes(question[-4:-2]) == _A else []
        header = query[:2] + struct.pack("!5H", 0x8580, 1, len(found), 0, 0)
        records = (struct.pack("!3HIH", 0xC00C, _A, 1, 0, 4) + socket.inet_aton(each) for each in found)
        channel.sendto(header + question + b"".join(records), client_address)
