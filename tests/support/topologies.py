"""Real Redis servers with ACL users and perhaps TLS: alone, under Sentinel or in a Cluster."""

import datetime
import ipaddress
import re
import signal
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlencode

import redis
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from redis.crc import key_slot

from tests.support.servers import Server, free_port, wait_until

_MANUAL = (Path(__file__).resolve().parents[2] / "docs/scaling.md").read_text()
REDIS_RIGHTS, SENTINEL_RIGHTS = re.findall(r"(?m)^user relay on >\S+ (.*)$", _MANUAL)
PASSWORD, SENTINEL_PASSWORD = "p@ss/w:rd+1", "other&pass+2"
# A relay logs in as one of these. Shutting one out of a server parts the two, as a network would.
RELAY_USERS = ("relay", "stray")


class Certificates:
    """A private authority, and one certificate for servers and clients alike."""

    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.ca, self.certificate, self.key = (folder / name for name in ("ca.pem", "cert.pem", "key.pem"))
        ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
        here = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        self.ca.write_bytes(_certify("authority", ca_key, ca_key, x509.BasicConstraints(True, None), signs))
        self.certificate.write_bytes(_certify("node", key, ca_key, here))
        plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        self.key.write_bytes(key.private_bytes(serialization.Encoding.PEM, *plain))
        self.options = {
            "ssl_ca_certs": str(self.ca),
            "ssl_certfile": str(self.certificate),
            "ssl_keyfile": str(self.key),
        }


def _certify(name, key, ca_key, *extensions):
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), False
    )
    for extension in extensions:
        builder = builder.add_extension(extension, True)
    return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def url_of(nodes, kind="", path="", user="relay", password=PASSWORD, **options):
    tls = nodes[0].tls
    query = urlencode((tls.options if tls else {}) | options, quote_via=quote)
    hosts = ",".join(f"127.0.0.1:{node.port}" for node in nodes)
    return f"{'rediss' if tls else 'redis'}{kind}://{user}:{quote(password, safe='')}@{hosts}{path}?{query}"


class Node(Server):
    """One process. Servers log in to each other as `peer`, and the test as `default`."""

    def __init__(self, folder, executable, tls=None, *settings, sentinel=False):
        super().__init__(folder, "redis")
        self.port, self.tls = free_port(), tls
        self._command = [executable, self.folder / "conf", *(["--sentinel"] if sentinel else [])]
        lines = ["bind 127.0.0.1", f"dir {self.folder}", "user default on >admin ~* &* +@all"]
        lines += ["user peer on >peer ~* &* +@all"]
        password, rights = (SENTINEL_PASSWORD, SENTINEL_RIGHTS) if sentinel else (PASSWORD, REDIS_RIGHTS)
        lines += [f"user {user} on >{password} {rights}" for user in RELAY_USERS]
        if tls:
            lines += ["port 0", f"tls-port {self.port}", "tls-replication yes", "tls-cluster yes"]
            lines += [
                f"tls-ca-cert-file {tls.ca}",
                f"tls-cert-file {tls.certificate}",
                f"tls-key-file {tls.key}",
            ]
        else:
            lines += [f"port {self.port}"]
        if not sentinel:
            lines += ["appendonly yes", "appendfsync always", 'save ""', "repl-diskless-sync-delay 0"]
            lines += ["masteruser peer", "masterauth peer", "enable-debug-command local"]
        (self.folder / "conf").write_text("\n".join([*lines, *settings, ""]))
        secure = {"ssl": True, **tls.options} if tls else {}
        self._client = redis.Redis("127.0.0.1", self.port, password="admin", protocol=2, retry=None, **secure)
        self._client.response_callbacks.clear()

    def start(self):
        self._spawn(self._command)
        wait_until(self._answers, "Redis")
        return self

    def __exit__(self, *_):
        self._client.close()
        self.kill()  # a primary that is asked to stop waits for its replicas

    def command(self, *words):
        return self._client.execute_command(*words)

    def says(self, text, *words):
        return text.encode() in self.command(*words)

    def shut_out(self, user):
        self.command("ACL", "SETUSER", user, "off")
        self.command("CLIENT", "KILL", "USER", user)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def wait_for_copy(self, primary):
        """Until this replica has all that `primary` has written so far."""
        wait_until(lambda: self.says("master_link_status:up", "INFO", "replication"), "the replica")
        written = primary.command("ROLE")[1]
        wait_until(lambda: self.command("ROLE")[4] >= written, "the replica to catch up")

    def _answers(self):
        assert self.running, self.log
        with suppress(redis.ConnectionError):
            return self.command("PING")


class _Group(ExitStack):
    def __init__(self, folder, executable, tls=False):
        super().__init__()
        self._folder, self._executable, self._count = folder, executable, 0
        self._tls = Certificates(folder / "tls") if tls else None

    def __enter__(self):
        try:
            self._form()
        except BaseException:
            self.close()
            raise
        return self

    def _node(self, *settings, **options):
        self._count += 1
        folder = self._folder / f"node{self._count}"
        return self.enter_context(Node(folder, self._executable, self._tls, *settings, **options))


class Sentinels(_Group):
    """A primary, its replica and three sentinels."""

    def _form(self):
        self.primary = self._node()
        self.replica = self._node(f"replicaof 127.0.0.1 {self.primary.port}")
        self.replica.wait_for_copy(self.primary)
        settings = [
            f"sentinel monitor main 127.0.0.1 {self.primary.port} 2",
            "sentinel auth-user main peer",
            "sentinel auth-pass main peer",
            "sentinel sentinel-user peer",
            "sentinel sentinel-pass peer",
            "sentinel failover-timeout main 3000",
        ]
        self.sentinels = [self._node(*settings, sentinel=True) for _ in range(3)]
        for sentinel in self.sentinels:
            wait_until(lambda it=sentinel: it.says("slaves=1,sentinels=3", "INFO"), "the sentinels to meet")

    def url(self, user="relay", name="main", **options):
        options = {"sentinel_username": user, "sentinel_password": SENTINEL_PASSWORD} | options
        return url_of(self.sentinels, "+sentinel", f"/{name}", user, **options)

    def fail_over(self):
        """Once the primary is out of their reach. Until now they were patient, for a busy machine's sake."""
        for sentinel in self.sentinels:
            sentinel.command("SENTINEL", "SET", "main", "down-after-milliseconds", 1500)
        for sentinel in self.sentinels:
            wait_until(lambda it=sentinel: it.says(f":{self.replica.port},", "INFO"), "the failover")


class Cluster(_Group):
    """Three primaries, without replicas until a test adds them. Nothing fails over until it is told to."""

    def _form(self):
        self.nodes = []
        self.primaries = [self._new_node() for _ in range(3)]
        for number, node in enumerate(self.primaries):
            node.command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            node.command("CLUSTER", "ADDSLOTSRANGE", 16384 * number // 3, 16384 * (number + 1) // 3 - 1)
        self._meet()

    def url(self, user="relay"):
        return url_of(self.primaries[:3], "+cluster", user=user)

    def add_primary(self):
        self.primaries.append(node := self._new_node())
        self._meet()
        return node

    def add_replica(self, primary):
        node = self._new_node()
        self._meet()
        node.command("CLUSTER", "REPLICATE", primary.id)
        node.wait_for_copy(primary)
        for other in self.nodes:
            wait_until(lambda it=other: it.says(f"slave {primary.id}", "CLUSTER", "NODES"), "the gossip")
        # Meeting drops some links, and a forced election asks for each vote only once.
        wait_until(
            lambda: not any(it.says("disconnected", "CLUSTER", "NODES") for it in self.nodes), "the links"
        )
        return node

    def owner(self, key):
        """As it was when the Cluster was formed."""
        return self.primaries[next(n for n in range(3) if key_slot(key.encode()) < 16384 * (n + 1) // 3)]

    def migrate(self, key, source, target):
        """The slot of `key`, as `redis-cli --cluster reshard` moves it. Yields after each key."""
        slot = key_slot(key.encode())
        target.command("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while names := source.command("CLUSTER", "GETKEYSINSLOT", slot, 1):
            source.command("MIGRATE", "127.0.0.1", target.port, names[0], 0, 60_000, "AUTH", "admin")
            yield names[0]
        for node in (target, source):
            node.command("CLUSTER", "SETSLOT", slot, "NODE", target.id)

    def fail_over(self, replica):
        """By the primaries' votes, once its primary is out of their reach."""
        for node in self.nodes:
            if node.running:
                node.command("CONFIG", "SET", "cluster-node-timeout", 1500)
        wait_until(lambda: replica.command("ROLE")[0] == b"master", "the failover")
        for node in self.nodes:
            if node.running:
                node.command("CONFIG", "SET", "cluster-node-timeout", 60_000)

    def _new_node(self):
        bus = free_port()
        node = self._node(
            "cluster-enabled yes",
            f"cluster-port {bus}",
            "cluster-node-timeout 60000",
            "cluster-require-full-coverage no",
            "cluster-replica-validity-factor 0",
            "cluster-allow-replica-migration no",
        )
        node.bus, node.id = bus, node.command("CLUSTER", "MYID").decode()
        self.nodes.append(node)
        return node

    def _meet(self):
        pairs = [(one, other) for one in self.nodes for other in self.nodes if one is not other]
        for one, other in pairs:
            if not one.says(other.id, "CLUSTER", "NODES"):
                one.command("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus)

        def formed(node):
            lines = node.command("CLUSTER", "INFO").decode().split()
            known = all(node.says(other.id, "CLUSTER", "NODES") for other in self.nodes)
            return known and {"cluster_state:ok", "cluster_slots_assigned:16384"} <= set(lines)

        wait_until(lambda: all(map(formed, self.nodes)), "the Cluster to form")
