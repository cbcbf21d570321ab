"""An HTTP proxy, and TLS in front of a relay, both on loopback."""

import asyncio
import base64
import ssl
import threading
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.topologies import _certify

# A spelling of 127.0.0.1 that needs no name server, and that a host doesn't take for loopback.
NAME = "127.1"


class Gateway:
    def __init__(self, folder):
        self.ca, self.relay_port, self.tunnels = folder / "ca.pem", None, 0
        self._tls = self._issue(folder)
        self._ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self):
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_):
        self._stop()
        self._thread.join()

    def _issue(self, folder):
        ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
        self.ca.write_bytes(_certify("authority", ca_key, ca_key, x509.BasicConstraints(True, None), signs))
        plain = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        certificate = _certify("relay", key, ca_key, x509.SubjectAlternativeName([x509.DNSName(NAME)]))
        (folder / "relay.pem").write_bytes(certificate + key.private_bytes(*plain))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "relay.pem")
        return context

    async def _serve(self):
        front = await asyncio.start_server(self._front, "127.0.0.1", ssl=self._tls)
        proxy = await asyncio.start_server(self._proxy, "127.0.0.1")
        self._port, proxy_port = (server.sockets[0].getsockname()[1] for server in (front, proxy))
        self.url, self.proxy = f"wss://{NAME}:{self._port}", f"127.0.0.1:{proxy_port}"
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        self._stop = lambda: loop.call_soon_threadsafe(stopping.set)
        self._ready.set()
        await stopping.wait()
        front.close()
        proxy.close()

    async def _front(self, reader, writer):
        await _join(reader, writer, self.relay_port)

    async def _proxy(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if (
            not head.startswith(f"CONNECT {NAME}:{self._port} ".encode())
            or base64.b64encode(b"me:s3cret") not in head
        ):
            writer.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")
            return writer.close()
        self.tunnels += 1
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return await _join(reader, writer, self._port)


async def _join(reader, writer, port):
    async def carry(source, sink):
        with suppress(OSError):
            while data := await source.read(1 << 16):
                sink.write(data)
        sink.close()

    with suppress(OSError, asyncio.CancelledError):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))
    writer.close()
