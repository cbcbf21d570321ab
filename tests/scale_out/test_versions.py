"""The relay on each server that it supports, with an ACL user, a private CA and a client certificate."""

import json

import pytest

from relay import cli
from shared import limits, wire
from shared.wire import ClaimResult, Fate
from tests.support.servers import REDIS_VERSIONS, Relay, program
from tests.support.topologies import Certificates, Node, url_of
from tests.support.wire_client import BRIEF, eventually


@pytest.mark.parametrize("version", REDIS_VERSIONS)
async def test_mail_calls_feeds_expiry_and_revocation_work_and_survive_a_crash(
    tmp_path, start, world, version
):
    node = start(Node(tmp_path, program(version), Certificates(tmp_path / "tls")))
    relay = start(Relay(tmp_path, url_of([node], path="/2")))
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    small, large = await laptop.send(gpu), await laptop.send(gpu, bytes(2 * limits.CHUNK))
    assert await gpu.link.deliveries(2) == [small, large]
    assert await gpu.claim(small) == ClaimResult.WON
    assert await gpu.claim(small, "1" * 32) == ClaimResult.TAKEN
    await laptop.link.ask(wire.Packet(), laptop.envelope(gpu))
    assert await gpu.link.pushed(wire.Packet)
    await laptop.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")]))
    brief, epoch = await laptop.send(laptop, lifetime=BRIEF), laptop.welcome.epoch

    node.kill()
    await laptop.link.ended()
    node.start()
    relay.wait_until_ready()
    assert (await laptop.login()).epoch == (await gpu.login()).epoch == epoch
    assert await gpu.link.deliveries(1) == [large]
    await gpu.link.ask(wire.Follow(feed="agents"))
    assert (await gpu.link.pushed(wire.Records)).records == [wire.Record("a", b"1")]

    await laptop.revoke(gpu)
    assert (await gpu.link.ended()).code == "host_revoked"

    async def settled():
        return await laptop.fates(small, large, brief) == [Fate.CLAIMED, Fate.REVOKED, Fate.EXPIRED]

    await eventually(settled)
    assert node.command("ACL", "LOG") == [], "the documented rights are not enough"


def test_a_server_whose_certificate_is_not_trusted_is_refused(tmp_path, start, capsys):
    node = start(Node(tmp_path, program("redis-8"), Certificates(tmp_path / "tls")))
    for url in (
        url_of([node], ssl_ca_certs=str(Certificates(tmp_path / "other").ca)),
        url_of([node]).replace("127.0.0.1", "localhost"),
    ):
        assert cli.main(["accounts", "--json", "--redis", url]) == 1
        assert "certificate is not trusted" in json.loads(capsys.readouterr().out)["error"]["message"]


def test_the_urls_authority_is_trusted_instead_of_the_systems(tmp_path, start, capsys, monkeypatch):
    node = start(Node(tmp_path, program("redis-8"), Certificates(tmp_path / "tls")))
    monkeypatch.setenv("SSL_CERT_FILE", str(node.tls.ca))
    assert cli.main(["accounts", "--redis", url_of([node], ssl_ca_certs="")]) == 0
    other = str(Certificates(tmp_path / "other").ca)
    assert cli.main(["accounts", "--redis", url_of([node], ssl_ca_certs=other)]) == 1
    assert "certificate is not trusted" in capsys.readouterr().err
