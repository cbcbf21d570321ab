"""A network namespace for each host, joined to the servers' by a wire that carries their IP packets.

The wire is this process, between TUN devices, because many kernels have no `tc netem`. What it drops and
delays are real packets, so the hosts' TCP times out, retransmits and backs off as it would anywhere.
"""

import asyncio
import fcntl
import os
import random
import socket
import struct
import subprocess
from contextlib import suppress

HUB = "198.19.0.1"
_MTU = 9000
_TUNSETIFF, _IFF_TUN, _IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def run(*words):
    subprocess.run([str(word) for word in words], check=True)


class Line:
    """One host's way to the hub. Faults set its fields."""

    def __init__(self, name, address):
        self.address = address
        self.prefix = ["nsenter", f"--net=/run/netns/{name}"]
        self.loss = self.delay = 0.0
        self.is_cut = False
        self.ports = set()  # the host's end of every connection so far
        self.silent_ports = set()
        self.dropped = self.delayed = 0
        run("ip", "netns", "add", name)
        self.device = _tun(name)
        run("ip", "link", "set", name, "netns", name)
        run(*self.prefix, "ip", "address", "add", address, "peer", HUB, "dev", name)
        run(*self.prefix, "ip", "link", "set", name, "mtu", _MTU, "up")


class Network:
    """For a process that has network and mount namespaces of its own, which take all this with them."""

    def __init__(self, loop: asyncio.AbstractEventLoop, seed):
        self._loop = loop
        self._dice = random.Random(seed)
        self._lines = {}
        run("mount", "-t", "tmpfs", "campaign", "/run")
        run("ip", "link", "set", "lo", "up")
        self._hub = _tun("hub")
        run("ip", "address", "add", f"{HUB}/24", "dev", "hub")
        run("ip", "link", "set", "hub", "mtu", _MTU, "up")
        loop.call_soon_threadsafe(loop.add_reader, self._hub, self._carry, self._hub)

    def add_line(self, name) -> Line:
        line = Line(name, f"198.19.0.{len(self._lines) + 2}")
        self._lines[socket.inet_aton(line.address)] = line
        self._loop.call_soon_threadsafe(self._loop.add_reader, line.device, self._carry, line.device)
        return line

    def _carry(self, source):
        with suppress(BlockingIOError):
            for _ in range(64):
                self._route(os.read(source, _MTU), to_host=source == self._hub)

    def _route(self, packet, to_host):
        line = self._lines.get(packet[16:20] if to_host else packet[12:16])
        if line is None or packet[0] != 0x45:  # only IPv4 without options, whose ports come next
            return
        port = packet[22:24] if to_host else packet[20:22]
        line.ports.add(port)
        device = line.device if to_host else self._hub
        if line.is_cut or port in line.silent_ports or self._dice.random() < line.loss:
            line.dropped += 1
        elif line.delay:
            line.delayed += 1
            self._loop.call_later(line.delay, os.write, device, packet)
        else:
            os.write(device, packet)


def _tun(name):
    device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH", name.encode(), _IFF_TUN | _IFF_NO_PI))
    return device
