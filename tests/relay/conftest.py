"""A relay on a real Redis for each module, and a new account on it for each test."""

import asyncio
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from relay.cli import main
from relay.data_dir import DataDir
from relay.server import serve
from relay.settings import Listen, Settings, parse_networks
from relay.tickets import TicketIssuer
from shared import limits, wire
from tests.support.servers import RedisServer, Relay, relay_environment
from tests.support.wire_client import Host, eventually, now


class World:
    """Makes hosts and accounts, and closes their connections afterwards."""

    def __init__(self):
        self.hosts = []

    def host(self, name="stranger", **dial_options) -> Host:
        self.hosts.append(Host(name, **dial_options))
        return self.hosts[-1]

    def ticket(self, relay, lifetime=limits.HOUR):
        """As `longwire-relay invite` makes it, without starting a process."""
        return TicketIssuer((relay.data / "secret").read_text().strip()).issue(relay.url, now() + lifetime)

    async def account(self, relay, *names) -> list[Host]:
        """Hosts that are logged in, and know of each other."""
        first, *others = hosts = [self.host(name) for name in names]
        assert isinstance(await first.create(self.ticket(relay)), wire.Admitted)
        await first.login()
        for host in others:
            token = await first.invite()
            assert isinstance(await host.peek(token), wire.Ok)
            assert isinstance(await host.join(token), wire.Ok)
            await host.login()
        for host in hosts:
            await host.link.ask(wire.Sync())
        return hosts


@pytest.fixture
async def world():
    made = World()
    yield made
    for host in made.hosts:
        await host.close()


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def relay(tmp_path_factory, redis_server):
    with Relay(tmp_path_factory.mktemp("relay"), redis_server.url) as server:
        yield server
    assert "Traceback" not in server.log


@pytest.fixture
async def pair(world, relay):
    return await world.account(relay, "laptop", "gpu")


@pytest.fixture
def start():
    """Starts a server that only this test uses."""
    servers = []
    with ExitStack() as stack:
        yield lambda server: servers.append(server) or stack.enter_context(server)
    for server in servers:
        assert "Traceback" not in server.log


@pytest.fixture
async def inner_relay(tmp_path, redis_server, monkeypatch):
    """In this process, so that a test can lower its limits and look into it."""
    monkeypatch.delenv("LONGWIRE_RELAY_SECRET", raising=False)
    settings = Settings(
        listen=Listen("127.0.0.1", 0),
        redis=redis_server.url,
        data=DataDir(tmp_path),
        public_url=None,
        message_ttl=limits.MESSAGE_TTL,
        open_signup=False,
        trusted_proxies=parse_networks("127.0.0.1"),
    )
    urls = []
    serving = asyncio.create_task(serve(settings, lambda _, url: urls.append(url)))
    await eventually(lambda: urls)
    yield SimpleNamespace(url=urls[0], data=tmp_path)
    serving.cancel()
    await serving


@pytest.fixture
def lower(monkeypatch):
    return lambda name, value: monkeypatch.setattr(limits, name, value)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command that doesn't serve, in this process."""
    for name in set(os.environ) - set(relay_environment()):
        monkeypatch.delenv(name)
    monkeypatch.setenv("LONGWIRE_RELAY_DATA", str(tmp_path / "data"))
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())
