"""The commands, settings and Caddyfile of compose.yaml, as local processes, over wss:// with a private CA.

Only what a container would provide is replaced: paths, addresses and ports.
"""

import json
import ssl
import subprocess
from contextlib import ExitStack, suppress
from http.client import HTTPSConnection

import pytest

from shared import limits, wire
from shared.tokens import parse_token
from tests.support.servers import RedisServer, Server, free_port, program, relay_environment, wait_until
from tests.support.wire_client import Host


class Service(Server):
    def __init__(self, folder, name, command, env=None):
        super().__init__(folder / name, name)
        self.command = [program(command[0]), *command[1:]]
        self.env = relay_environment(**(env or {}))

    def start(self):
        self._spawn(self.command, cwd=self.folder, env=self.env)
        return self

    def exec(self, name, *words):
        return subprocess.run([program(name), *words], env=self.env, capture_output=True, text=True)


def with_mounts(service):
    mounted = {
        volume["target"]: volume["source"] for volume in service["volumes"] if volume["type"] == "bind"
    }
    return [mounted.get(word, word) for word in service["command"]]


class Stack:
    def __init__(self, folder, compose, image):
        self.port, relay_address, self.store = free_port(), f"127.0.0.1:{free_port()}", RedisServer(folder)
        # Caddy's own authority issues the certificate, and nothing listens beyond loopback.
        options = r'"local_certs\ndefault_bind 127.0.0.1\nauto_https disable_redirects\nocsp_stapling off"'
        services = compose("compose.yaml", DOMAIN=f"localhost:{self.port}", CADDY_OPTIONS=options)["services"]
        here = ["--bind", "127.0.0.1", "--port", self.store.port]
        self.redis = Service(folder, "redis", with_mounts(services["redis"]) + here)

        relay_env = dict(setting.split("=", 1) for setting in image["ENV"] if not setting.startswith("PATH"))
        relay_env |= services["relay"]["environment"] | {
            "LONGWIRE_RELAY_LISTEN": relay_address,
            "LONGWIRE_RELAY_REDIS": self.store.url,
            "LONGWIRE_RELAY_DATA": str(folder / "relay"),
        }
        self.relay = Service(folder, "relay", json.loads(image["CMD"][0]), relay_env)
        self._health_check = json.loads(image["HEALTHCHECK"][0].partition(" CMD ")[2])

        home = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder / "caddy"))
        caddy_env = services["caddy"]["environment"] | home | {"RELAY_ADDRESS": relay_address}
        self.caddy = Service(folder, "caddy", with_mounts(services["caddy"]), caddy_env)
        self.ca = folder / "caddy/caddy/pki/authorities/local/root.crt"

    @property
    def tls(self):
        return ssl.create_default_context(cafile=self.ca)

    def is_healthy(self):
        return self.relay.exec(*self._health_check).returncode == 0

    def first_token(self):
        return self.relay.exec("longwire-relay", "invite").stdout.strip()

    def status_of(self, path):
        assert self.caddy.running and self.relay.running, self.caddy.log + self.relay.log
        with suppress(OSError), ExitStack() as cleanup:
            connection = HTTPSConnection("localhost", self.port, context=self.tls)
            cleanup.callback(connection.close)
            connection.request("GET", path)
            return connection.getresponse().status
        return None


@pytest.fixture
def stack(tmp_path, compose, image):
    made = Stack(tmp_path, compose, image)
    with made.redis, made.relay, made.caddy:
        wait_until(lambda: made.status_of("/readyz") == 200, "the stack")
        yield made


async def test_the_stack_carries_mail_and_survives_a_crash_of_redis(stack):
    assert stack.is_healthy() and stack.status_of("/metrics") == stack.status_of("/signup") == 404
    assert '"durable": true' in stack.relay.log and "noeviction" not in stack.relay.log
    assert stack.store.command("INFO")["maxmemory"] > 0

    token = parse_token(stack.first_token())
    assert token.url == f"wss://localhost:{stack.port}"
    host = Host("laptop", ssl=stack.tls, additional_headers={"X-Forwarded-For": "192.0.2.7"})
    try:
        assert isinstance(await host.create(token), wire.Admitted)
        epoch = (await host.login()).epoch
        envelope = await host.send(host, bytes(limits.MAX_BODY))
        assert "192.0.2.7" not in stack.relay.log, "a client could choose the address that it is limited by"

        stack.redis.kill()
        await host.link.ended()
        assert not stack.is_healthy()
        stack.redis.start()
        wait_until(lambda: stack.status_of("/readyz") == 200, "Redis")
        assert (await host.login()).epoch == epoch
        assert await host.link.deliveries(1) == [envelope]
    finally:
        await host.close()


def test_real_hosts_enroll_through_the_stack(stack, tmp_path):
    def longwire(host, *words):
        env = relay_environment(LONGWIRE_HOME=str(tmp_path / host))
        command = [program("longwire"), *words, "--json"]
        return json.loads(
            subprocess.run(command, env=env, capture_output=True, stdin=subprocess.DEVNULL).stdout
        )

    def enroll(host, token, *flags):
        return longwire(host, "enroll", token, "--name", host, "--yes", *flags)

    try:
        token = stack.first_token()
        assert "--ca" in enroll("laptop", token)["error"]["message"]
        assert "error" not in enroll("laptop", token, "--ca", stack.ca)
        assert "error" not in enroll("gpu", longwire("laptop", "invite")["token"], "--ca", stack.ca)
        both = {("laptop", "online"), ("gpu", "online")}
        wait_until(
            lambda: {(it["name"], it["state"]) for it in longwire("gpu", "hosts")} == both, "both hosts"
        )
    finally:
        for host in ("laptop", "gpu"):
            longwire(host, "down")
