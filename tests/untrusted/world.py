"""A real relay and Redis behind a meddler, and real hosts that are cheap to watch."""

import shutil
from contextlib import ExitStack, contextmanager, suppress

from host_agent.base.clock import now
from host_agent.base.home import Home
from host_agent.link.identity import load_keys
from relay.tickets import TicketIssuer
from shared import limits, wire
from shared.errors import LongwireError
from shared.tokens import format_token
from tests.support.direct import ask, sql
from tests.support.go_between import Cut, Meddler
from tests.support.hosts import Host
from tests.support.servers import RedisServer, Relay, wait_until

SECRET = "the secret of a relay that is only for tests"


class WatchedHost(Host):
    """It is polled over its socket, since a process for each look would cost more than the test."""

    def ask(self, operation, body=b"", **args):
        return ask(self, operation, body=body, **args)

    def send(self, target, text, **args):
        return self.ask("send", text.encode(), target=target, **args)

    def invite(self):
        return self.ask("invite")["token"]

    def revoke(self, name):
        return self.ask("revoke", host=name, yes=True)

    @property
    def keys(self):
        return load_keys(Home(str(self.home)).keys)

    @property
    def id(self):
        return self.keys.host_id

    @property
    def status(self):
        return self.ask("status")

    @property
    def news(self):
        return [each["code"] for each in self.status["news"]]

    @property
    def members(self):
        """The names of the hosts that it trusts, its own included."""
        return sorted(each["name"] for each in self.ask("hosts") if each["state"] != "revoked")

    @property
    def entries(self):
        return [raw for (raw,) in self.query("SELECT entry FROM roster ORDER BY position")]

    def query(self, statement):
        return sql(self.home, statement)

    def count(self, sort):
        return self.status["incidents"].get(sort, 0)

    def wait_for_problem(self, code):
        def problem():
            found = self.status["problem"]
            return found if found and found["code"] == code else None

        return wait_until(problem, f"{self.name} to report {code}")

    def restart(self):
        self.json("down")
        self.json("up")


@contextmanager
def meddled_relay(folder):
    with Meddler() as between, RedisServer(folder) as store:
        options = {"args": ("--public-url", between.url), "env": {"LONGWIRE_RELAY_SECRET": SECRET}}
        with Relay(folder, store.url, **options) as relay:
            between.upstream = relay.listen
            yield between, store, relay


class World(ExitStack):
    def __init__(self, folder, between, store, relay):
        super().__init__()
        self.folder, self.between, self.store, self.relay = folder, between, store, relay
        self.callback(self.be_honest)

    def host(self, name):
        host = WatchedHost(self.folder, name)
        self.callback(host.close)
        return host

    def account(self, founder, *others):
        ticket = TicketIssuer(SECRET).issue(self.between.url, now() + limits.HOUR)
        first = self.host(founder).enroll(format_token(ticket))
        return [first, *(self.host(name).enroll(first.invite()) for name in others)]

    def be_honest(self):
        self.between.rules, self.between.requests = {}, {}

    def unplug(self, *hosts):
        def refuse(frame, blob):
            raise Cut

        for host in hosts:
            self.between.requests[host.id] = refuse
            self.between.cut(host.id)
            host.wait_for_relay("disconnected")

    def plug_in(self, *hosts):
        for host in hosts:
            del self.between.requests[host.id]
            hurry(host)

    def reconnect(self, host):
        logins = self.between.logins[host.id]
        self.between.cut(host.id)
        wait_until(lambda: self.between.logins[host.id] > logins or hurry(host), "a new connection")
        host.wait_for_relay("connected")

    def drain(self, host):
        """Wait until a host has dealt with all that was pushed to it, and then with some rubbish."""
        for frame, sort in ((wire.Deliver(), "refused_envelope"), (wire.Packet(), "refused_call")):
            before = host.count(sort)
            self.between.push(host.id, [(frame, b"rubbish")]).result()
            wait_until(
                lambda sort=sort, before=before: host.count(sort) > before, "the rubbish to be refused"
            )

    def back_up(self):
        shutil.copytree(self.store.data, self.folder / "backup", dirs_exist_ok=True)

    def roll_back(self):
        self.store.kill()
        shutil.rmtree(self.store.data)
        shutil.move(self.folder / "backup", self.store.data)
        self.store.start()
        self.relay.wait_until_ready()


def wait_to_connect(host):
    wait_until(lambda: hurry(host) or host.status["relay"] == "connected", f"{host.name} to connect")


def hurry(host):
    """Spare a test the pause before a host's next try: `repair` makes one at once, and changes nothing."""
    if host.status["relay"] == "disconnected":
        with suppress(LongwireError):
            host.ask("repair")
