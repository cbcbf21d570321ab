"""What a later release wrote is refused, with the advice to upgrade and without damage, or else let pass."""

import base64
import hashlib
import zipfile

import msgspec
import pytest

from shared.codec import Newer, encode, pack, unpack
from shared.errors import LongwireError
from shared.keys import HostKeys, Purpose
from shared.payloads import Control, Payload
from shared.roster import Roster
from shared.tokens import parse_token
from tests.compatibility.release import Release, ask
from tests.support.direct import sql
from tests.support.hosts import Host


@pytest.fixture
def release():
    return Release.all()[-1]


def says_upgrade(message):
    return "newer" in message and "pgrade" in message


def contents(home):
    return {
        name: (home / name).read_bytes()
        for name in ("longwire.db", "keys.json", "account.json", "config.toml")
    }


NEWER = {
    "database": lambda home: sql(home, "PRAGMA user_version = 999"),
    "keys": lambda home: (home / "keys.json").write_text('{"version": 2, "sealed": "AA=="}'),
    "settings": lambda home: (home / "config.toml").write_text("later = true\nversion = 2\n"),
}


@pytest.mark.parametrize("what", NEWER)
def test_a_newer_home_is_left_as_it_is(release, tmp_path, nowhere, what):
    release.fill_home(host := Host(tmp_path, "gpu"), nowhere)
    NEWER[what](host.home)
    before = contents(host.home)
    try:
        assert says_upgrade(host.refusal("up")["message"])
    finally:
        host.run("down")
    assert contents(host.home) == before and not (host.home / "set-aside").exists()


def test_a_newer_backup_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "backup", "w") as newer:
        newer.writestr("longwire-backup.json", '{"version": 2}')
    assert "upgrade" in (host := Host(tmp_path, "solo")).refusal("restore", tmp_path / "backup")["message"]
    assert not (host.home / "keys.json").exists()


def test_a_newer_request_is_refused_and_an_addition_at_its_default_is_let_pass(host):
    host.json("up")
    for refused in (
        ask(host, "list", {}, version=2),
        ask(host, "later", {}),
        ask(host, "list", {"later": 1}),
    ):
        assert refused["error"]["code"] == "unsupported" and says_upgrade(refused["error"]["message"])
    assert ask(host, "list", {"later": None}) == []


def test_a_relay_leaves_newer_data_in_redis_alone(redis, relay):
    redis.start().command("SET", "lw:format", 2)
    with pytest.raises(AssertionError, match=r"newer.*Upgrade"):
        relay.start()
    assert redis.command("KEYS", "*") == [b"lw:format"]


def test_a_token_may_gain_items_and_a_new_sort_asks_for_an_upgrade():
    def token(*items):
        data = msgspec.msgpack.encode(items)
        return "lw1_" + base64.b32encode(data + hashlib.sha256(data).digest()[:5]).decode().rstrip("=")

    assert parse_token(token(1, "wss://relay", bytes(16), b"ticket", "later")).ticket == b"ticket"
    with pytest.raises(LongwireError, match=r"newer.*Upgrade"):
        parse_token(token(99, "wss://relay"))


def test_a_roster_entry_may_gain_fields_but_none_is_ever_skipped():
    keys = HostKeys.generate()

    def entry(**fields):
        text = encode({"v": 1, "previous": None, "time": 0} | fields)
        return keys.signer.sign(Purpose.ROSTER, text) + text

    first = {"type": "host_added", "name": "laptop", "keys": keys.public}
    assert Roster([entry(**first, later=[1])]).is_active(keys.host_id)
    for newer in (entry(**first, v=2), entry(type="later")):
        with pytest.raises(Newer):
            Roster([newer])


def test_a_payload_may_gain_fields():
    assert unpack(pack({"type": "control", "later": [{}]}), Payload)[0] == Control()
